-- For wrk: posts the beacons of a file in turn. Arguments: the file, and the seconds to send for.
-- It then falls silent until wrk ends, so that every beacon that was sent is also answered.

local ffi = require("ffi")
ffi.cdef([[
  typedef struct { long seconds, micros; } moment;
  int gettimeofday(moment *, void *);
]])

local moment = ffi.new("moment")
local requests, sent, seconds, deadline = {}, 0, nil, nil

local function now()
  ffi.C.gettimeofday(moment, nil)
  return tonumber(moment.seconds) + tonumber(moment.micros) / 1e6
end

function init(arguments)
  seconds = tonumber(arguments[2])
  for line in io.lines(arguments[1]) do
    local address, agent, body = line:match("([^\t]*)\t([^\t]*)\t(.*)")
    requests[#requests + 1] = wrk.format("POST", nil, {
      ["Accept"] = "*/*",
      ["Accept-Language"] = "en-US,en;q=0.9",
      ["Content-Type"] = "text/plain;charset=UTF-8",
      ["Origin"] = "https://example.com",
      ["User-Agent"] = agent,
      ["X-Forwarded-For"] = address,
    }, body)
  end
end

function request()
  deadline = deadline or now() + seconds
  if now() > deadline then
    return ""
  end
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format("%d %d %d", summary.requests, failed, latency:percentile(99)))
end
