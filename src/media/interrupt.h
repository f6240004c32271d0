#pragma once

namespace lissom::media {

// From now on Ctrl-C, SIGTERM and SIGHUP only set InterruptSignal(), so that the program can finish
// its files. Another signal, a second or more later, ends the process.
void CatchInterrupts();

// The signal's number, or 0 if none has come.
int InterruptSignal();

}  // namespace lissom::media
