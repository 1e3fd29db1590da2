--- The chat's buffer as a list of blocks. Changes are gathered and drawn a few dozen times a
--- second, and only lines that differ are touched, so a fast stream never holds up typing.
local M = {}

local FRAME_MS = 30
--- Neovim lays out a whole line to show its end, so longer ones are broken.
local MAX_LINE_BYTES = 4000
local namespace = vim.api.nvim_create_namespace('deepcode.chat')

---@class deepcode.Block
---@field kind string Neighbours of the kind `step` have no blank line between them.
---@field head? string The first line, which stands for the block when it is folded.
---@field body? string[]
---@field indent? string Goes before each line of the body.
---@field keep? integer Only this many of the last lines are kept.
---@field highlight? string Absent for Markdown.
---@field folded? boolean Once set, the block must not change.
---@field open? function Shows what it is about, such as a file.
---@field package gap? integer Blank lines above it.
---@field package row? integer Where it starts, from 0.
---@field package drawn? string[]
---@field package arriving? string[]
---@field package mark? integer

---@type deepcode.Block[]
local blocks = {}
---@type table<deepcode.Block, true>
local changed = {}
local is_scheduled = false
local buffer = -1

---@param block deepcode.Block
local function take_arrived(block)
  local body = block.body or {}
  local text = (table.remove(body) or '') .. table.concat(block.arriving)
  for line in vim.gsplit(text:gsub('\r\n', '\n'), '\n', { plain = true }) do
    local from = 1
    while #line - from >= MAX_LINE_BYTES do
      local piece = line:sub(from, from + MAX_LINE_BYTES - 1)
      -- After the last space, or else before the last character, which may be cut.
      piece = piece:match('^.* ') or piece:match('^(.+)[^\128-\191]') or piece
      table.insert(body, piece)
      from = from + #piece
    end
    table.insert(body, line:sub(from))
  end
  block.body = block.keep and vim.list_slice(body, math.max(#body - block.keep, 1)) or body
  block.arriving = nil
end

---@param block deepcode.Block
---@return string[]
local function render(block)
  if block.arriving then
    take_arrived(block)
  end
  local body = block.body or {}
  local first, last = 1, #body
  while first <= last and body[first] == '' do
    first = first + 1
  end
  while first <= last and body[last] == '' do
    last = last - 1
  end
  if not block.head and first > last then
    return {}
  end
  local lines = block.gap == 1 and { '' } or {}
  lines[#lines + 1] = block.head
  for index = first, last do
    lines[#lines + 1] = (block.indent or '') .. body[index]
  end
  return lines
end

--- Folds in the current window.
---@param block deepcode.Block
local function fold(block)
  local first, last = block.row + block.gap + 1, block.row + #block.drawn
  if block.folded and last > first and vim.fn.foldlevel(first) == 0 then
    vim.cmd.fold({ range = { first, last } })
  end
end

---@param block deepcode.Block
---@param is_empty boolean An empty buffer still has a line, which the first text replaces.
local function draw(block, is_empty)
  local old, new, same = block.drawn or {}, render(block), 0
  while same < #new and old[same + 1] == new[same + 1] do
    same = same + 1
  end
  if same < math.max(#old, #new) then
    local stop = is_empty and -1 or block.row + #old
    vim.api.nvim_buf_set_lines(buffer, block.row + same, stop, false, vim.list_slice(new, same + 1))
  end
  block.drawn = new
  if block.highlight and #new > 0 then
    block.mark = vim.api.nvim_buf_set_extmark(buffer, namespace, block.row + block.gap, 0, {
      id = block.mark,
      end_row = block.row + #new - 1,
      end_col = #new[#new],
      hl_group = block.highlight,
    })
  elseif block.mark then
    vim.api.nvim_buf_del_extmark(buffer, namespace, block.mark)
  end
end

--- Puts a window's cursor on the last character, from where it follows new text.
---@param window integer
function M.follow(window)
  local last = vim.api.nvim_buf_line_count(buffer)
  vim.api.nvim_win_call(window, function()
    -- Coming from the top fills the window again after the text has shrunk.
    vim.fn.winrestview({ topline = 1, skipcol = 0 })
    vim.api.nvim_win_set_cursor(window, { last, #vim.fn.getline(last) })
  end)
end

local function flush()
  is_scheduled = false
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  local windows = vim.fn.win_findbuf(buffer)
  local following = vim.tbl_filter(function(window)
    return vim.fn.line('.', window) == vim.fn.line('$', window)
  end, windows)
  local row, total, touched = 0, 0, {}
  for _, block in ipairs(blocks) do
    total = total + #(block.drawn or {})
  end
  vim.bo[buffer].modifiable = true
  for _, block in ipairs(blocks) do
    block.row = row
    if changed[block] then
      total = total - #(block.drawn or {})
      draw(block, total == 0 and #(block.drawn or {}) == 0)
      total = total + #block.drawn
      table.insert(touched, block)
    end
    row = row + #block.drawn
  end
  vim.bo[buffer].modifiable = false
  changed = {}
  for _, window in ipairs(windows) do
    vim.api.nvim_win_call(window, function()
      vim.iter(touched):each(fold)
    end)
  end
  vim.iter(following):each(M.follow)
end

--- Has a block drawn again.
---@param block deepcode.Block
function M.touch(block)
  changed[block] = true
  if not is_scheduled then
    is_scheduled = true
    vim.defer_fn(flush, FRAME_MS)
  end
end

---@param block deepcode.Block
---@return deepcode.Block
function M.add(block)
  local above = vim.iter(blocks):rfind(function(it)
    return it.kind ~= 'removed'
  end)
  block.gap = (not above or (above.kind == 'step' and block.kind == 'step')) and 0 or 1
  table.insert(blocks, block)
  M.touch(block)
  return block
end

---@param block deepcode.Block
---@param text string
function M.append(block, text)
  block.arriving = block.arriving or {}
  table.insert(block.arriving, text)
  M.touch(block)
end

---@param block deepcode.Block
---@return string
function M.text(block)
  return table.concat(render(block), '\n')
end

--- Ends a code fence that was left open, which would colour all that follows.
---@param block deepcode.Block
function M.close_fence(block)
  local open
  for _, line in ipairs(render(block)) do
    local fence = line:match('^```+')
    if fence and (not open or #fence >= #open) then
      open = not open and fence or nil
    end
  end
  if open then
    M.append(block, '\n' .. open)
  end
end

---@param block deepcode.Block
function M.remove(block)
  block.kind, block.head, block.body, block.arriving = 'removed', nil, nil, nil
  M.touch(block)
end

function M.clear()
  blocks, changed = {}, {}
  if vim.api.nvim_buf_is_loaded(buffer) then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, {})
    vim.bo[buffer].modifiable = false
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
end

--- The block on a line, counted from 1.
---@param line integer
---@return deepcode.Block?
function M.at(line)
  return vim.iter(blocks):rfind(function(block)
    return block.drawn and #block.drawn > 0 and block.row < line
  end)
end

--- Draws everything in a new, empty buffer from now on.
---@param new integer
function M.move_to(new)
  buffer = new
  for _, block in ipairs(blocks) do
    block.drawn, block.mark = nil, nil
    M.touch(block)
  end
end

--- Makes the folds of a window that has just begun to show the buffer.
---@param window integer
function M.show_in(window)
  flush()
  vim.api.nvim_win_call(window, function()
    vim.cmd('normal! zE')
    vim.iter(blocks):each(fold)
  end)
  M.follow(window)
end

return M
