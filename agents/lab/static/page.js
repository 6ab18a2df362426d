// The host for `gridworld lab`: a socket to the server, and a key that survives a reload.

import { mount } from "./lab.js";

/** @type {WebSocket} */
let socket;
const dark = matchMedia("(prefers-color-scheme: dark)");

const lab = mount(document.body, {
  post: (intent) =>
    socket.readyState === WebSocket.OPEN ? socket.send(JSON.stringify(intent)) : lose(""),
  isDark: () => (sessionStorage.dark ? sessionStorage.dark === "true" : dark.matches),
  keepTheme: (isDark) => (sessionStorage.dark = isDark),
  waiting: "Working on it. The first time, Python may compile for a few seconds.",
});

/** @param {string} reason */
function lose(reason) {
  lab.lose(reason || "The lab has stopped. Run gridworld lab again to go on.");
}

/** @param {boolean} again Whether this very tab was connected, and not one that it was copied from. */
function connect(again) {
  const query = `key=${sessionStorage.session ?? ""}${again ? "&again" : ""}`;
  socket = new WebSocket(`ws://${location.host}/socket?${query}`);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (!message.key) return lab.receive(message);
    sessionStorage.session = message.key;
    again = true;
    lab.look();
  };
  socket.onclose = ({ reason }) => {
    lose(reason);
    setTimeout(connect, 2000, again);
  };
}

const [visit] = /** @type {PerformanceNavigationTiming[]} */ (
  performance.getEntriesByType("navigation")
);
connect(visit?.type === "reload");
lab.root.focus();
