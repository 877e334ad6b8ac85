from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

import offblock

ROOT = Path(__file__).parents[1]


def test_every_file_of_the_package_is_in_the_wheel():
    """The build leaves out whatever .gitignore matches, which an editable install would not show."""
    in_wheel = {Path(file.distribution_path) for file in WheelBuilder(str(ROOT)).recurse_included_files()}
    files = (path for path in (ROOT / "src" / "offblock").rglob("*") if path.is_file())
    in_package = {path.relative_to(ROOT / "src") for path in files if "__pycache__" not in path.parts}
    assert {path.suffix for path in in_package} >= {".py", ".model", ".toml", ".js", ".css", ".html"}
    assert in_wheel == in_package


def test_the_changelog_has_a_section_for_this_version():
    assert f"\n## {offblock.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
