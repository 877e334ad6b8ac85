import io
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from offblock.readers import read


def month_zip():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("month.csv", "FlightDate,Reporting_Airline,Origin,Dest,CRSDepTime\n2024-06-01,XA,ORD,JFK,0900")
    return content.getvalue()


class Months(BaseHTTPRequestHandler):
    """June is whole, July is cut off, August is a web page, and no other month is there."""

    def do_GET(self):
        month = self.path.removeprefix("/On_Time_Reporting_Carrier_On_Time_Performance_1987_present_2024_")
        whole = month_zip()
        body = {"6.zip": whole, "7.zip": whole[:50], "8.zip": b"<html>Down for repairs</html>"}.get(month)
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(whole if month == "7.zip" else body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Months) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_month_is_saved_ready_to_read(run, url, tmp_path):
    run("download", "bts", "2024-06", "--out", tmp_path, "--url", url)
    assert len(read(tmp_path / "bts-2024-06.zip").flights) == 1


@pytest.mark.parametrize(
    ("month", "cause"),
    [("2024-07", "not a whole zip"), ("2024-08", "not a whole zip"), ("2024-09", "404"), ("June", "2024-06")],
)
def test_a_failed_download_leaves_the_folder_as_it_was(run, url, tmp_path, month, cause):
    (tmp_path / "month.zip").write_text("earlier")
    assert cause in run("download", "bts", month, "--out", tmp_path / "month.zip", "--url", url, status=1).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
