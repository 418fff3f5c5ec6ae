-- Arithmetic metamethods, varargs, protected calls and formatting.
local Vector = {}
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
Vector.__add = function(a, b) return vector(a.x + b.x, a.y + b.y) end
Vector.__mul = function(a, b) return vector(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x) end

local function escape(c)
  local z = c
  for n = 1, 40 do
    if z.x * z.x + z.y * z.y > 4 then return n end
    z = z * z + c
  end
  return 0
end

local function sum(...)
  local total = 0
  for i = 1, select("#", ...) do total = total + select(i, ...) end
  return total
end

local counts, total = {}, 0
for row = -100, 100 do
  local line = {}
  for column = -200, 60 do
    local _, n = pcall(escape, vector(column / 100, row / 100))
    counts[n] = (counts[n] or 0) + 1
    table.insert(line, string.format("%d", n))
  end
  total = total + sum(string.byte(table.concat(line):gsub("0+", "."), 1, 50))
end
print(total, counts[0])
