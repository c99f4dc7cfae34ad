"""The web UI in Chromium, against real servers on loopback. A page error or a request elsewhere fails a test."""

import json
import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from toolclient import put_files
from wire import FILELENS, PATIENCE, Wire, started, text_of, tool_call

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]
pytestmark = [pytest.mark.one_kernel, pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")]

HTML_NAME = "<img src=x onerror=window.ran=1>.html"
HTML = "<script>window.ran=1</script><b id=bold>markup</b>\u202e"
FILES = {
    "src/a.py": "😀 needle one\nnothing\nNeedle two\n",
    "long.txt": "".join(f"row {number}\n" for number in range(1, 701)) + "needles\n",
    ".env": "needle\n",
    HTML_NAME: HTML + "\n",
}


@dataclass
class Server:
    """A stdio server that requires review, with the UI beside it. The test plays its agent."""

    wire: Wire
    root: Path
    link: str

    def begin(self, tool, /, **arguments):
        self.wire.send(tool_call("waiting", tool, **arguments))

    def verdict(self):
        return json.loads(text_of(self.wire.receive(id="waiting")))

    def commit(self, verdict):
        return self.wire.call("commit_review", **{key: verdict[key] for key in ("session_path", "original_path")})


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    top = tmp_path_factory.mktemp("ui")
    root = put_files(top / "root", FILES)
    with started([*FILELENS, root, "--ui", "--port", "0", "--require-review", "--max-chars", "2000"], top) as wire:
        link = wire.printed(r"Web UI: (\S+)")
        wire.initialize()
        yield Server(wire, root, link)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS) as browser:
        yield browser.new_context(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@contextmanager
def watched(page, origin):
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda entry: "Failed to load resource" in entry.text or faults.append(entry.text),
        "request": lambda request: request.url.startswith((origin, "data:")) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def page(tab, server):
    tab.goto("about:blank")
    with watched(tab, server.link.partition("#")[0]):
        tab.goto(server.link)
        yield tab


def go(page, name):
    page.get_by_role("link", name=name).click()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_review(page, server, name, old, new):
    """The agent proposes a change to a file of its own, and the person opens it."""
    put_files(server.root, {name: old})
    server.begin("propose_and_review", path=name, new_string=new)
    go(page, "Reviews")
    page.get_by_role("option", name=f"change {name}").click()
    expect(page.locator(".card .path:visible")).to_have_text(name)


def test_search_by_keyboard(page):
    expect(page.get_by_label("Search text")).to_be_focused()
    assert "token" not in page.url
    page.keyboard.type("needle")
    expect(page.locator(".hits mark")).to_have_text(["needle", "needle", "Needle"])
    expect(page.locator(".results [role=status]")).to_have_text(re.compile(r"3 lines in 2 files[\d.]+ m?s"))
    expect(page.locator(".current")).to_have_text("701needles")
    click(page, "Show earlier lines")
    expect(page.locator(".source .line")).to_have_count(401)
    page.keyboard.press("/")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".current")).to_have_text("1😀 needle one")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="File")).to_be_focused()
    page.keyboard.press("4")
    expect(page.get_by_role("heading", name="History")).to_be_visible()


def test_search_options_and_errors(page):
    box = page.get_by_label("Search text")
    box.fill("needle")
    click(page, "Whole word")
    click(page, "Match case")
    expect(page.locator(".hits .text")).to_have_text(["😀 needle one"])
    page.get_by_label("File globs").fill("!*.py")
    expect(page.get_by_text("No matches", exact=True)).to_be_visible()
    click(page, "Regular expression")
    box.fill("row (")
    expect(page.get_by_role("alert")).to_contain_text("Invalid regex")
    box.fill(r"row \d+")
    expect(page.get_by_text("First 500 lines in 1 file")).to_be_visible()


def test_running_a_tool_shows_the_agents_reply(page, server):
    go(page, "Tools")
    page.get_by_role("option", name="read_file", exact=True).click()
    click(page, "Run")
    expect(page.get_by_text("isError")).to_be_visible()
    page.locator("[name=path]").fill("long.txt")
    page.locator("[name=lineno]").select_option("false")
    page.locator("[name=offset]").fill("2")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".output")).to_contain_text("cursor=")
    reply = server.wire.call("read_file", path="long.txt", lineno=False, offset=2)
    assert page.locator(".output").text_content() == reply
    click(page, "Next page")
    expect(page.locator(".output")).to_have_text(re.compile(rf"^row {reply.count('row ') + 3}\n"))


def test_approve_and_undo(page, server):
    file = server.root / "approved"
    open_review(page, server, file.name, "same\nx = old\n", "same\nx = new\n")
    expect(page.locator(".diff .removed mark")).to_have_text("old")
    expect(page.locator(".diff .added mark")).to_have_text("new")
    click(page, "Approve")
    verdict = server.verdict()
    assert verdict["user_action"] == "APPROVE" and file.read_text() == "same\nx = old\n"
    server.commit(verdict)
    assert file.read_text() == "same\nx = new\n"

    go(page, "History")
    file.write_text("changed since\n")
    click(page, "Undo change approved")
    expect(page.get_by_role("alert")).to_contain_text("has changed since")
    file.write_text("same\nx = new\n")
    click(page, "Undo change approved")
    expect(page.locator(".change .badge")).to_have_text("Undone")
    assert file.read_text() == "same\nx = old\n"


def test_edit_then_send_back_then_approve_with_edits(page, server):
    open_review(page, server, "edited", "a\r\nz\r\n", "b\nz\n")
    click(page, "Edit")
    page.get_by_label("Proposed text").fill("mine\nz\n")
    click(page, "Send back")
    verdict = server.verdict()
    assert verdict["user_action"] == "REVIEW" and "-b\r\n+mine\r\n" in verdict["user_feedback_diff"]
    revision = {"old_string": "mine", "new_string": "ours", "session_path": verdict["session_path"]}
    server.begin("propose_and_review", path="edited", **revision)
    expect(page.locator(".diff .text.added")).to_have_text("ours")
    click(page, "Edit")
    expect(page.get_by_label("Proposed text")).to_be_focused()
    page.keyboard.type("all ")
    server.wire.send(tool_call("other", "create_directory", path="other"))
    page.get_by_role("option", name="create directory").click()
    click(page, "Reject")
    page.get_by_role("option", name="change edited").click()  # The edits are still there.
    click(page, "Approve with edits")
    server.commit(server.verdict())
    assert (server.root / "edited").read_bytes() == b"all ours\r\nz\r\n"


def test_a_revision_is_never_swapped_in_unseen_and_can_be_rejected(page, server):
    open_review(page, server, "rejected", "a\n", "b\n")
    handle = page.evaluate("import('./static/lib/api.js').then((api) => api.get('reviews'))")["reviews"][0]["handle"]
    server.wire.send(tool_call("second", "propose_and_review", path="rejected", new_string="c\n", session_path=handle))
    assert "replaced" in text_of(server.wire.receive(id="waiting"))
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    expect(page.locator(".diff .text.added")).to_have_text("b")
    click(page, "Show the new version")
    expect(page.locator(".diff .text.added")).to_have_text("c")
    page.get_by_label("Comment").fill("not now")
    click(page, "Reject")
    verdict = json.loads(text_of(server.wire.receive(id="second")))
    assert (verdict["user_action"], verdict["user_comment"]) == ("REJECT", "not now")
    assert "not approved" in server.commit(verdict) and (server.root / "rejected").read_text() == "a\n"


def test_a_file_whose_name_and_content_are_html_stays_text(page, server):
    shown = HTML.replace("\u202e", "U+202E")
    page.get_by_label("Search text").fill("<b id")
    expect(page.locator(".hits .path")).to_have_text(HTML_NAME)
    expect(page.locator(".current .text")).to_have_text(shown)
    go(page, "Tools")
    page.get_by_role("option", name="list_dir").click()
    click(page, "Run")
    expect(page.locator(".output")).to_contain_text(HTML_NAME)
    open_review(page, server, HTML_NAME, "", HTML)
    expect(page.locator(".diff .text.added")).to_have_text(shown + "no final newline")
    click(page, "Approve")
    server.commit(server.verdict())
    go(page, "History")
    expect(page.locator(".change").first).to_contain_text(HTML_NAME)
    assert page.evaluate("window.ran") is None and page.locator("main :is(img, script, b)").count() == 0


def test_roots_configurations_and_themes(page, server):
    go(page, "Roots")
    expect(page.locator(".card header").first).to_have_text(f"{server.root}read-write")
    go(page, "Connect")
    page.get_by_role("option", name="VS Code").click()
    click(page, "Copy")
    expect(page.locator("#toast")).to_have_text("Copied")
    copied = json.loads(page.evaluate("navigator.clipboard.readText()"))
    assert copied["servers"]["filelens"]["args"][-4:] == [str(server.root), "--require-review", "--max-chars", "8000"]
    page.get_by_role("option", name="OpenAI").click()
    assert json.loads(page.locator(".output").text_content())[0]["function"]["strict"]
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    click(page, "Theme: auto")
    expect(page.locator("body")).to_have_css("background-color", light)


def test_a_wrong_link_says_what_to_do_and_the_right_one_then_works(page, server):
    page.goto(server.link + "x")
    expect(page.get_by_role("heading", name="This page needs its link")).to_be_visible()
    page.goto(server.link)
    page.get_by_label("Search text").fill("nothing")
    expect(page.locator(".hits mark")).to_have_text("nothing")
