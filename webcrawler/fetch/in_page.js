// Scrolling, pressing and taking a rendered page. `item` and `click` are the user's selectors.
({item, click, pressable, naming, keepsServed}) => {
  const {isCalm, startAfresh, nextFrame, starts, served} = window[Symbol.for("webcrawler")];

  const inert = document.implementation.createHTMLDocument();

  // A long list may take out what has been scrolled past.
  const removed = [];
  let changes = 0;
  const watcher = new MutationObserver(records => {
    changes++;
    for (const record of records) removed.push(...record.removedNodes);
  });

  function beginStep() {
    watcher.observe(document, {childList: true, characterData: true, subtree: true});
    startAfresh();
  }

  function* elementsIn(root) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
    }
  }

  const matching = selector => [...elementsIn(document)].filter(x => x.matches(selector));
  const canGoOn = box => box.scrollTop + box.clientHeight < box.scrollHeight - 1;
  const isPane = box => canGoOn(box) && /auto|scroll/.test(getComputedStyle(box).overflowY);

  // Go down a screen at a time, in the page and in its panes. Return whether anything moved.
  // If rows are wanted, stop when the page reacts, since the next screen may overwrite them.
  async function scroll(milliseconds) {
    const end = performance.now() + milliseconds, reactions = changes + starts();
    let boxes = [document.scrollingElement, ...[...elementsIn(document)].filter(isPane)];
    let hasMoved = false;
    beginStep();
    while (boxes.length && performance.now() < end) {
      boxes = [...new Set(boxes)].filter(box => {
        const before = box?.scrollTop;
        box?.scrollBy({top: 0.9 * box.clientHeight, behavior: "instant"});
        return box && box.scrollTop > before;
      });
      hasMoved ||= boxes.length > 0;
      if (boxes.length) await nextFrame();
      if (item && changes + starts() > reactions) break;
    }
    return hasMoved;
  }

  const rows = [];  // Every row that the list has shown, in order.
  const rowIn = new WeakMap();  // By the element that last showed it.
  const lines = new Set();
  let ancestors = [], shownBefore = 0;

  function keyOf(element) {
    const links = [element, ...element.querySelectorAll("a")].map(x => x.getAttribute("href"));
    const text = (element.shadowRoot ? flattened(element) : element).textContent.trim();
    const picture = (element.querySelector("img") ?? element).getAttribute("src");
    return (text || picture || "") + links.join("");
  }

  function* ancestorsOf(element) {
    while (element = element.parentElement) yield element;
  }

  // It stays the same under scrolling, unless the element is moved to show another row.
  function offsetOf(element) {
    const scrolled = [...ancestorsOf(element)].reduce((sum, box) => sum + box.scrollTop, 0);
    return Math.round(element.getBoundingClientRect().top + scrolled);
  }

  const shownRows = () => matching(item).filter(x => !x.parentElement?.closest(item) && keyOf(x));

  // Note what the page shows now, and return whether any of it is new.
  function collect(wasPressed) {
    const before = rows.length + lines.size;
    const shown = item ? shownRows() : [];
    if (!shown.length && click) document.body?.innerText.split("\n").forEach(x => lines.add(x));
    const isNextPage = wasPressed && shown.length <= shownBefore;
    const known = new Set(rows.map(row => row.key));
    const fresh = shown.filter(element => !known.has(keyOf(element)));
    if (fresh.every(element => getComputedStyle(element).position === "absolute")) {
      fresh.sort((a, b) => offsetOf(a) - offsetOf(b));  // A pool of rows has no order of its own.
    }
    for (const element of fresh) {
      const offset = offsetOf(element), earlier = rowIn.get(element);
      const isUpdate = earlier?.offset === offset && !isNextPage;  // A live price, say.
      const row = isUpdate ? earlier : rows[rows.length] = {offset};
      rowIn.set(element, Object.assign(row, {key: keyOf(element), copy: flattened(element)}));
    }
    if (shown.length) ancestors = [...ancestorsOf(shown.at(-1))];
    shownBefore = shown.length;
    return rows.length + lines.size > before;
  }

  // Put the whole list where its last part stands.
  function restoreRows() {
    const shown = shownRows();
    if (shown.length === rows.length && shown.every((x, n) => keyOf(x) === rows[n].key)) return;
    const copies = rows.map(row => row.copy);
    if (shown.length) {
      shown.at(-1).after(...copies);
      return shown.forEach(element => element.remove());
    }
    let parent = document.body;  // The last page was empty, and the list's frame may have gone.
    for (const box of ancestors.toReversed()) {
      parent = box.isConnected ? box : parent.appendChild(box.cloneNode(false));
    }
    parent.append(...copies);
  }

  let offered = [];
  const spent = new Set();  // Controls, and the labels of those that a press draws anew.
  const namesOf = element => naming.map(name => element?.getAttribute(name) ?? "").join(" ");
  const labelOf = element => namesOf(element) + element.textContent;
  const canBePressed = element => !spent.has(element) && !spent.has(labelOf(element))
    && element.checkVisibility() && !element.closest(":disabled, [aria-disabled=true], .disabled")
    && !element.matches("[aria-expanded=true], [open] > summary");

  // What may page the list: not in a row, a dialog or a sidebar, and the nearest first.
  function nearList() {
    const last = shownRows().at(-1);
    if (!last) return [];
    const isClickable = element => element.matches(pressable)
      || (getComputedStyle(element).cursor === "pointer" && !element.closest(`a, ${pressable}`)
        && !element.querySelector(`a, ${pressable}`));
    const isApart = element => element.closest(item) || element.querySelector(item)
      || element.closest("dialog, [role=dialog], aside")?.contains(last) === false;
    const distance = element => ancestors.findIndex(box => box.contains(element)) >>> 0;
    return [...elementsIn(document)].filter(x => !isApart(x) && isClickable(x))
      .sort((a, b) => distance(a) - distance(b));
  }

  // Describe the controls, as `pagers.Control` has it.
  function controls() {
    offered = (click ? matching(click) : nearList()).filter(canBePressed);
    return offered.map(element => {
      const button = element.closest("label")?.control ?? element.closest("button, input");
      const isInOtherForm = !click && element.closest("form")?.contains(ancestors[0]) === false;
      const link = element.closest("a[href]");
      return {
        text: (element.innerText || element.value || "").toString().slice(0, 200),
        hint: element.ariaLabel || element.title || element.querySelector("img")?.alt
          || element.querySelector("svg title")?.textContent || "",
        names: `${namesOf(element)} ${namesOf(element.firstElementChild)}`,
        around: [...ancestorsOf(element)].slice(0, 3).map(namesOf).join(" "),
        wrapper: element.matches(":only-child") ? namesOf(element.parentElement) : "",
        submits: isInOtherForm || Boolean(button?.form && /submit|image|reset/.test(button.type)),
        url: link?.protocol?.startsWith("http") ? link.href : "",
      };
    });
  }

  let pressed, textBefore, hasRefusedForm = false;
  function press(number) {
    const stop = event => {
      event.preventDefault();
      event.stopImmediatePropagation();
      hasRefusedForm = true;
    };
    const stay = event => event.target.closest?.("a[href='#']") && event.preventDefault();
    if (!pressed) {
      addEventListener("submit", stop, true);
      addEventListener("click", stay);  // To a hash router, "#" is the home page.
    }
    beginStep();
    [pressed, textBefore] = [offered[number], document.body.innerText.length];
    pressed.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, composed: true}));
  }

  // The last press brought nothing new. If it folded something away, unfold that again.
  function giveUp() {
    const areAsMany = !click || matching(click).filter(canBePressed).length >= offered.length;
    spent.add(!pressed.isConnected && areAsMany ? labelOf(pressed) : pressed);
    const hasFolded = click && !rows.length && document.body.innerText.length < textBefore;
    if (hasFolded && pressed.checkVisibility()) press(offered.indexOf(pressed));
  }

  // A copy of the tree as it is shown: shadow trees in their hosts, and slots filled.
  function flattened(node) {
    const copy = inert.importNode(node, false);
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of assigned.length ? assigned : (node.shadowRoot ?? node).childNodes) {
      copy.appendChild(flattened(child));
    }
    for (const child of node.shadowRoot ? node.children : []) {
      if (!child.assignedSlot) copy.appendChild(flattened(child)).hidden = true;
    }
    return copy;
  }

  // Return the HTML, and that of the links that scrolling or pressing took out of it.
  function take(url) {
    if (rows.length) restoreRows();
    for (const element of document.querySelectorAll("noscript")) element.remove();
    // The browser resolves links against where a router has taken it.
    if (location.href.split("#")[0] !== url && !document.querySelector("base[href]")) {
      document.head?.prepend(Object.assign(document.createElement("base"), {href: location.href}));
    }
    let root = document.documentElement;
    if ([...elementsIn(document)].some(element => element.shadowRoot)) {
      root = flattened(root);
    }
    // A plain crawl would have followed these, unless they are a framework's templates.
    if (keepsServed && location.href === url) {
      const shown = new Set(matching("a").map(link => link.href));
      removed.push(...served.filter(link => !shown.has(link.href) && !/{{|%7B/.test(link.href)));
    }
    const lost = removed
      .filter(node => node instanceof Element && !node.isConnected)
      .flatMap(node => [node, ...node.querySelectorAll("a")])
      .filter(node => node instanceof HTMLAnchorElement && node.hasAttribute("href"))
      .filter(link => !(item && (link.matches(item) || link.querySelector(item))));
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    const html = doctype + (root?.outerHTML ?? "");
    return [html, lost.map(link => link.outerHTML), location.href, hasRefusedForm];
  }

  // Chromium lacks a few of the selectors that the crawler takes, such as `:-soup-contains`.
  const unknown = [item, click].filter(x => x && !CSS.supports(`selector(:is(${x}))`));
  [item, click] = [item, click].map(selector => unknown.includes(selector) ? null : selector);

  return {isCalm, scroll, collect, controls, press, giveUp, take, unknown: () => unknown};
}
