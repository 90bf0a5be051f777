// Runs before a page's own scripts, to know what work they still have in hand.
//
// Time here is the sum of the delays that timers asked for. Unlike the real clock, it does not
// run on while the machine is busy, so a page is waited for to the same point in every run.
(() => {
  const PATIENCE = 2000;  // A timer is awaited if it is due so long after the last news,
  const PATIENCE_WHILE_BLANK = 5000;  // or so long, if the page has less text than
  const BLANK = 50;
  const {setTimeout, requestAnimationFrame, requestIdleCallback} = window;
  const postTask = window.scheduler?.postTask.bind(scheduler);

  let clock = 0, lastNews = 0, unfinished = 0, starts = 0;
  const timers = new Map();
  const endless = new Set();  // The timers that were still running when the page had settled.
  const states = new Set();
  const nameOf = timer => `${timer.delay} ${timer.callback}`;
  const isEndless = timer => endless.size > 0 && endless.has(nameOf(timer));

  function wrap(owner, name, around) {
    if (!owner?.[name]) return;
    owner[name] = new Proxy(owner[name], {
      apply: (original, self, args) => around((...given) => original.apply(self, given), args),
    });
  }

  for (const [start, stop, kind] of [
    ["setTimeout", "clearTimeout", "timer"],
    ["setInterval", "clearInterval", "timer"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
  ]) {
    wrap(window, start, (original, [callback, ...rest]) => {
      const delay = Math.max(Number(rest[0]) || 0, kind === "frame" ? 16 : 4);
      const timer = {callback, delay, due: clock + delay};
      const id = original(function (...args) {
        clock = Math.max(clock, timer.due);
        timer.due = clock + delay;
        if (start !== "setInterval") timers.delete(kind + id);
        return callback instanceof Function ? callback.apply(this, args) : (0, eval)(`${callback}`);
      }, ...rest);
      timers.set(kind + id, timer);
      starts += !isEndless(timer);
      return id;
    });
    wrap(window, stop, (original, [id]) => (timers.delete(kind + id), original(id)));
  }

  // Work that goes on outside the page's own thread.
  function awaited(promise) {
    unfinished++;
    return promise.finally(() => unfinished--);
  }
  for (const [owner, ...names] of [
    [Response.prototype, "json", "text", "arrayBuffer", "blob"],
    [window.WebAssembly, "compile", "compileStreaming", "instantiate", "instantiateStreaming"],
    [window.scheduler, "postTask"],
  ]) {
    for (const name of names) wrap(owner, name, (original, args) => awaited(original(...args)));
  }
  window.Worker = class Worker extends window.Worker {
    constructor(...args) {
      super(...args);
      this.#expectAnswer();
    }
    postMessage(...args) {
      super.postMessage(...args);
      this.#expectAnswer();
    }
    #expectAnswer() {
      awaited(new Promise(done => {
        for (const event of ["message", "error"]) this.addEventListener(event, done, {once: true});
        setTimeout(done, PATIENCE_WHILE_BLANK);
      }));
    }
  };
  for (const [owner, name] of [[window, "fetch"], [XMLHttpRequest.prototype, "send"]]) {
    wrap(owner, name, (original, args) => (starts++, original(...args)));
  }

  const nextFrame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));

  // After scrolling, Chromium may stop calling back when it is idle. A task of the lowest priority
  // then shows whether the page is really at work.
  async function isIdle() {
    const idle = await new Promise(done => requestIdleCallback(done, {timeout: 500}));
    return !idle.didTimeout || new Promise(done => {
      postTask?.(() => done(true), {priority: "background"});
      setTimeout(done, 20, false);
    });
  }

  // Wait a moment, and return whether nothing is left to wait for. `answers` counts the different
  // requests that have been answered. Changing digits, as a clock's, are no news.
  async function isCalm(answers) {
    // A script in the head that navigates ends the parsing, and Chromium then never draws or idles.
    if (!document.body) return document.readyState === "complete";
    await nextFrame();
    const isBusy = !(await isIdle());
    const text = document.body?.textContent.replace(/\d+/g, "") ?? "";
    const state = `${answers} ${document.getElementsByTagName("*").length} ${text.length}`;
    if (!states.has(state)) {
      states.add(state);
      lastNews = clock;
      return false;
    }
    if (isBusy || unfinished || document.readyState !== "complete") return false;
    const middle = document.querySelector("main, [role=main]") ?? document.body;
    const patience = middle?.innerText.length < BLANK ? PATIENCE_WHILE_BLANK : PATIENCE;
    return [...timers.values()].every(timer => timer.due > lastNews + patience || isEndless(timer));
  }

  // The page is about to be scrolled or pressed. Only what that starts has to be waited for.
  function startAfresh() {
    for (const timer of timers.values()) endless.add(nameOf(timer));
    lastNews = clock;
  }

  const served = [];  // The links that came with the page, some of which a script may take out.
  const note = records => records.forEach(x => x.addedNodes.forEach(y => y.href && served.push(y)));
  const parsing = new MutationObserver(note);
  parsing.observe(document, {childList: true, subtree: true});
  document.addEventListener("readystatechange", () => queueMicrotask(() => parsing.disconnect()));

  const value = {isCalm, startAfresh, nextFrame, starts: () => starts, served};
  Object.defineProperty(window, Symbol.for("webcrawler"), {value});
})();
