-- Uses the open file as a person would, and prints what Neovim then knows, as JSON.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(120000, condition, 20), "it never came: " .. what)
end

local function diagnostics(severity)
  return vim.diagnostic.get(0, { severity = severity })
end

local function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(text, "c") > 0, "there is no " .. text)
end

local function marks()
  local found = {}
  for _, namespace in pairs(vim.api.nvim_get_namespaces()) do
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })) do
      for _, chunk in ipairs(mark[4].virt_text or {}) do
        found[chunk[1]] = mark[2] + 1
      end
    end
  end
  return found
end

local function branch_labels()
  if not vim.lsp.inlay_hint then
    vim.lsp.codelens.refresh()
    wait_for("a lens", function() return marks()["all but 3510"] end)
    return { marks()["3510"], marks()["all but 3510"] }
  end
  if vim.fn.has("nvim-0.11") == 0 then vim.lsp.inlay_hint.enable() end
  local lines = {}
  wait_for("a hint", function()
    for _, each in ipairs(vim.lsp.inlay_hint.get({ bufnr = 0 })) do
      lines[each.inlay_hint.label] = each.inlay_hint.position.line + 1
    end
    return lines["→ all but 3510"]
  end)
  return { lines["→ 3510"], lines["→ all but 3510"] }
end

local function choosing(...)
  local wanted = { ... }
  vim.ui.select = function(items, options, on_choice)
    for index, item in ipairs(items) do
      if vim.tbl_contains(wanted, (options.format_item or tostring)(item)) then return on_choice(item, index) end
    end
  end
end

local function use_the_editor()
  local error_level, hint_level = vim.diagnostic.severity.ERROR, vim.diagnostic.severity.HINT
  wait_for("a finding", function() return #diagnostics(error_level) > 0 end)
  seen.labels = branch_labels()

  local finding = diagnostics(error_level)[1]
  seen.rule = finding.code
  seen.underlined = vim.fn.getline(finding.lnum + 1):sub(finding.col + 1, finding.end_col)

  go_to("TILE;")
  vim.lsp.buf.hover()
  wait_for("the hover", function() return #vim.api.nvim_list_wins() > 1 end)
  local float = vim.api.nvim_list_wins()[2]
  seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(float), 0, -1, false), "\n")
  vim.api.nvim_win_close(float, true)

  go_to("__NPU_ARCH ")
  choosing("Change __NPU_ARCH to __NPU_ARCH__")
  vim.lsp.buf.code_action()
  wait_for("the cure", function() return #diagnostics(error_level) == 0 end)
  seen.fixed = vim.fn.getline(finding.lnum + 1)

  go_to("#else")
  choosing("Dim what a target leaves out...", "3510-vec")
  vim.fn.inputlist = function(lines) -- Before 0.9, this is how a server's question is put.
    for _, line in ipairs(lines) do
      if line:find("3510-vec", 1, true) then return tonumber(line:match("%d+")) end
    end
  end
  vim.lsp.buf.code_action()
  wait_for("the dimming", function() return #diagnostics(hint_level) > 0 end)
  seen.dimmed = vim.tbl_map(function(each) return each.lnum + 1 end, diagnostics(hint_level))

  go_to("TILE;")
  vim.lsp.buf.definition()
  wait_for("the definitions", function() return #vim.fn.getqflist() > 0 end)
  seen.definitions = vim.tbl_map(function(each) return each.lnum end, vim.fn.getqflist())
end

local _, failure = pcall(use_the_editor)
seen.failure = failure
io.stdout:write(vim.fn.json_encode(seen))
vim.cmd("quitall!")
