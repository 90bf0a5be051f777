// What runs inside a rendered page. Nothing is left in the page's own scope.
(() => {
  // A long list may take out what has been scrolled past.
  const removed = [];
  const watcher = new MutationObserver(records => {
    for (const record of records) removed.push(...record.removedNodes);
  });

  function* elementsIn(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
    }
  }

  const canGoOn = box => box.scrollTop + box.clientHeight < box.scrollHeight - 1;
  const isPane = box => canGoOn(box) && /auto|scroll/.test(getComputedStyle(box).overflowY);
  const nextFrame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));

  // Go down a screen at a time, in the page and in its panes. Return whether anything moved.
  async function scroll(milliseconds) {
    const end = performance.now() + milliseconds;
    let boxes = [document.scrollingElement, ...[...elementsIn(document)].filter(isPane)];
    let hasMoved = false;
    watcher.observe(document, {childList: true, subtree: true});
    while (boxes.length && performance.now() < end) {
      boxes = [...new Set(boxes)].filter(box => {
        const before = box?.scrollTop;
        box?.scrollBy({top: 0.9 * box.clientHeight, behavior: "instant"});
        return box && box.scrollTop > before;
      });
      hasMoved ||= boxes.length > 0;
      if (boxes.length) await nextFrame();
    }
    return hasMoved;
  }

  // A copy of the tree as it is shown: shadow trees in their hosts, and slots filled.
  function flattened(node, inert) {
    const copy = inert.importNode(node, false);
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of assigned.length ? assigned : (node.shadowRoot ?? node).childNodes) {
      copy.appendChild(flattened(child, inert));
    }
    for (const child of node.shadowRoot ? node.children : []) {
      if (!child.assignedSlot) copy.appendChild(flattened(child, inert)).hidden = true;
    }
    return copy;
  }

  // Return the HTML, and that of the links that scrolling took out of it.
  function take(url) {
    for (const element of document.querySelectorAll("noscript")) element.remove();
    // The browser resolves links against where a router has taken it.
    if (location.href.split("#")[0] !== url && !document.querySelector("base[href]")) {
      document.head?.prepend(Object.assign(document.createElement("base"), {href: location.href}));
    }
    let root = document.documentElement;
    if ([...elementsIn(document)].some(element => element.shadowRoot)) {
      root = flattened(root, document.implementation.createHTMLDocument());
    }
    const lost = removed
      .filter(node => node instanceof Element && !node.isConnected)
      .flatMap(node => [node, ...node.querySelectorAll("a")])
      .filter(node => node instanceof HTMLAnchorElement && node.hasAttribute("href"));
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    return [doctype + (root?.outerHTML ?? ""), lost.map(link => link.outerHTML)];
  }

  return {scroll, take};
})()
