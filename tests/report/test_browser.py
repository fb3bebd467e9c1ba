import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
# A report allows no script, so a page around it does the measuring, at a phone's width.
HARNESS = """<!doctype html><meta charset="utf-8"><pre></pre>
<iframe width="375" height="700" srcdoc="{report}" onload="
  const page = this.contentDocument;
  document.querySelector('pre').textContent = JSON.stringify({{
    text: page.body.innerText,
    width: page.documentElement.scrollWidth,
    bold: page.querySelectorAll('b').length,
    images: [...page.images].map(image => [image.alt, image.naturalWidth, image.width]),
  }});
"></iframe>"""


def test_a_browser_shows_the_text_and_every_image(odd_page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("needs Chromium: neither chromium nor chromium-browser is on the PATH")
    report = odd_page.path.read_text("utf-8")
    harness = tmp_path / "harness.html"
    harness.write_text(HARNESS.format(report=html.escape(report)), "utf-8")

    profile = f"--user-data-dir={tmp_path / 'profile'}"
    command = [browser, *FLAGS, profile, "--dump-dom", harness.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom.stdout, re.DOTALL)[1]))

    assert re.search(r"the forecast is \d+ edges", odd_page.text)[0] in seen["text"]
    assert "forbid=[('<b>x</b>', '$x$')]" in seen["text"]
    assert seen["bold"] == 0
    assert seen["width"] <= 375
    assert {"Edges", "Forecast for 4", "Calibration at h = 1"} <= {
        alt for alt, *_ in seen["images"]
    }
    assert all(decoded > 0 and 300 < shown <= 375 for _, decoded, shown in seen["images"])
