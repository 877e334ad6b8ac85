# The live service with PostgreSQL. See docs/reference/deployment.md.
services:
  offblock:
    build: .
    command: [serve, base, --host, 0.0.0.0, --db, "postgresql://offblock@database/offblock", --watch, /exports, --learn]
    environment:
      OFFBLOCK_TOKEN: ${OFFBLOCK_TOKEN:?Set it in .env, as docs/reference/deployment.md shows}
      OFFBLOCK_READER_TOKEN: ${OFFBLOCK_READER_TOKEN:-}
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, as docs/reference/deployment.md shows}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - models:/data
      - ./exports:/exports:ro
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: offblock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env, as docs/reference/deployment.md shows}
    volumes:
      - events:/var/lib/postgresql/data
    healthcheck:
      # While the database is first set up, it listens on no address, and so does not pass for ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, offblock]
      interval: 5s
      retries: 24
    restart: unless-stopped

volumes:
  events:
  models:
