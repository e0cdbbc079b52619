// Starts the Go program, which does all the rest.
try {
  const go = new Go();
  go.env.RELAY_URL = await (await fetch("relay.txt")).text();
  const { instance } = await WebAssembly.instantiateStreaming(fetch("pong.wasm"), go.importObject);
  go.run(instance);
} catch (error) {
  document.getElementById("problem").textContent = `The game did not load: ${error.message}`;
}
