import sys
from pathlib import Path

from tests.docs.tables import filled_in, pages_with_tables

for page in [Path(name) for name in sys.argv[1:]] or pages_with_tables():
    page.write_text(filled_in(page.read_text("utf-8")), "utf-8")
