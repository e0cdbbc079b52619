// A hidden tab gets no animation frames and hardly any timers, but its workers run
// on. These beats keep a hidden host's game going for everyone else.
setInterval(() => postMessage(null), 1000 / 60);
