# The live service. See docs/reference/deployment.md.
FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir '/source[postgres]' && rm -r /source

RUN useradd --uid 1000 --create-home offblock && install -d -o offblock /data
USER offblock
WORKDIR /data
VOLUME /data

EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=10)"]

# The service refuses to start on this address without OFFBLOCK_TOKEN.
ENTRYPOINT ["offblock"]
CMD ["serve", "base", "--host", "0.0.0.0"]
