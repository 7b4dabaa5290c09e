"""`report` takes what `check` takes."""


from playwright.sync_api import expect

FAULT = "#if __NPU_ARCH__ == 3501\n#endif\n"


def test_a_baseline(open_report, archpp, write):
    write("ops/old.h", FAULT)
    archpp("check", "ops", "--write-baseline", "known.json")
    page = open_report({"ops/new.h": FAULT}, "#view=findings", ("--baseline", "known.json"))
    expect(page.locator("tbody a")).to_have_text(["new.h:1"])
    expect(page.locator(".masthead")).to_contain_text("1 more in the baseline")


def test_since_a_revision(open_report, commit):
    commit({"ops/old.h": FAULT})
    expect(open_report({}, "", ("--since", "HEAD")).locator(".masthead")).to_contain_text("Checked 0 files")
    page = open_report({"ops/new.h": FAULT}, "#view=findings", ("--since", "HEAD"))
    page.reload()
    expect(page.locator("tbody a")).to_have_text(["new.h:1"])
