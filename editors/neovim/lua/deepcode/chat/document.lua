--- The user's edits to what a question is about, such as a plan.
local float = require('deepcode.float')
local session = require('deepcode.session')
local ui = require('deepcode.ui')

local M = {}

--- By request id. `text` is as last written, and `buffer` is loaded while it is being edited.
---@type table<string, { text: string, buffer: integer }>
local drafts = {}

---@param buffer integer
---@return string
local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
end

--- The document as the user has it now, unless that is as it came.
---@param question deepcode.Event
---@return string?
function M.edited(question)
  local draft = drafts[question.requestId]
  local text = draft and (vim.api.nvim_buf_is_loaded(draft.buffer) and text_of(draft.buffer) or draft.text)
  return text and not vim.deep_equal(ui.lines(text), ui.lines(question.document)) and text or nil
end

---@param question deepcode.Event
function M.edit(question)
  local draft = drafts[question.requestId] or { text = question.document, buffer = -1 }
  drafts[question.requestId] = draft
  if vim.fn.win_gotoid(vim.fn.win_findbuf(draft.buffer)[1] or -1) == 1 then
    return
  end
  local buffer = float.open(question.title, ':wq keeps your edits  :q! drops them', ui.lines(draft.text))
  draft.buffer = buffer
  vim.api.nvim_buf_set_name(buffer, 'deepcode://document/' .. question.requestId)
  vim.bo[buffer].buftype, vim.bo[buffer].modified = 'acwrite', false
  vim.api.nvim_create_autocmd('BufWriteCmd', {
    group = ui.group,
    buffer = buffer,
    callback = function()
      draft.text, vim.bo[buffer].modified = text_of(buffer), false
      session.draw({ type = 'documentEdited' })
    end,
  })
end

---@param request_id string
local function drop(request_id)
  local draft = drafts[request_id]
  drafts[request_id] = nil
  if draft and vim.api.nvim_buf_is_valid(draft.buffer) then
    vim.api.nvim_buf_delete(draft.buffer, { force = true })
  end
end

session.subscribe({
  permissionResolved = function(event)
    drop(event.requestId)
  end,
  cleared = function()
    vim.iter(vim.tbl_keys(drafts)):each(drop)
  end,
})

return M
