// Lists what is cut off, off the screen or overprinted under an element. See layout.py.
(within) => {
  const SLACK = 2; // px
  const faults = new Set();
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const styles = new Map();
  const styleOf = (node) => styles.get(node) ?? styles.set(node, getComputedStyle(node)).get(node);
  const ancestry = (node) => (node ? [node, ...ancestry(parentOf(node))] : []);

  function* descendants(node) {
    for (const child of (node.shadowRoot ?? node).childNodes) {
      yield child;
      if (
        child.nodeType === Node.ELEMENT_NODE &&
        !child.matches("style, script, svg, select, textarea, .katex-mathml")
      )
        yield* descendants(child);
    }
  }

  // Text for screen readers alone is in a box of a pixel or so.
  const isSeen = (element) =>
    element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
    !ancestry(element).some((each) => {
      const { width, height } = each.getBoundingClientRect();
      return styleOf(each).overflow !== "visible" && Math.min(width, height) <= 1;
    });

  /** A line of text is taller than its ink, so only its middle counts. */
  const inked = ({ left, right, top, bottom, height }) => ({
    left,
    right,
    top: top + height / 4,
    bottom: bottom - height / 4,
  });

  const pieces = [];
  for (const node of descendants(within)) {
    if (node.nodeType === Node.TEXT_NODE && node.data.trim()) {
      const element = parentOf(node);
      const range = new Range();
      range.selectNode(node);
      const lines = isSeen(element) ? [...range.getClientRects()].filter(({ width }) => width) : [];
      for (const line of lines)
        pieces.push({ element, name: `"${node.data.trim().slice(0, 40)}"`, ...inked(line) });
    } else if (
      node.matches?.("button, select, input:not([type=hidden], [type=file])") &&
      isSeen(node)
    ) {
      const { left, right, top, bottom } = node.getBoundingClientRect();
      const name = `the ${node.localName} "${node.ariaLabel ?? node.textContent.trim().slice(0, 40)}"`;
      if (right - left > 1)
        pieces.push({ element: node, name, control: true, left, right, top, bottom });
    }
  }

  /** The part of a piece that shows. What a reader can scroll to is not lost, except sideways off the page. */
  function clip(piece) {
    const shown = { ...piece };
    const scrolls = { x: false, y: false };
    for (const holder of ancestry(piece.control ? parentOf(piece.element) : piece.element)) {
      const style = styleOf(holder);
      if (holder === document.documentElement || holder === document.body) break;
      if (style.display === "inline" || style.display === "contents") continue;
      const box = holder.getBoundingClientRect();
      const isPage = box.width >= innerWidth - 20 && box.height >= innerHeight - 60;
      const inPlayer = holder.getRootNode().host?.localName === "nms-player";
      for (const [axis, overflow, from, to] of [
        ["x", style.overflowX, "left", "right"],
        ["y", style.overflowY, "top", "bottom"],
      ]) {
        if (overflow === "visible" && !style.contain.includes("strict")) continue;
        const scrollable = /auto|scroll/.test(overflow) && !inPlayer && !(isPage && axis === "x");
        const outside = piece[from] < box[from] - SLACK || piece[to] > box[to] + SLACK;
        if (outside && !scrollable && !scrolls[axis]) faults.add(`${piece.name} is cut off`);
        scrolls[axis] ||= scrollable;
        if (isPage) continue;
        [shown[from], shown[to]] = [Math.max(shown[from], box[from]), Math.min(shown[to], box[to])];
      }
      if (style.position === "fixed") break;
    }
    const slidAway = shown.right <= 0; // as a closed menu is
    if (
      !slidAway &&
      shown.right > shown.left &&
      (shown.left < -SLACK || shown.right > innerWidth + SLACK)
    ) {
      faults.add(`${piece.name} is off the screen`);
    }
    return shown;
  }

  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > SLACK;
  const FLOATING =
    "header, .katex, [popover], [role=dialog], [role=tooltip], [data-testid=stPopoverBody], .tip, .motion, [aria-label^='Scroll tabs']";
  const layerOf = (element) =>
    ancestry(element).find(
      (each) => each.matches(FLOATING) || /fixed|sticky/.test(styleOf(each).position),
    );
  const shown = pieces.map(clip).map((piece) => ({ ...piece, layer: layerOf(piece.element) }));
  shown.sort((a, b) => a.top - b.top);
  shown.forEach((one, at) => {
    for (let next = at + 1; next < shown.length && shown[next].top < one.bottom; next++) {
      const other = shown[next];
      if (!overlap(one, other) || one.layer !== other.layer || one.layer?.matches(".katex"))
        continue;
      const holds = (a, b) =>
        a.control &&
        (ancestry(b.element).includes(a.element) ||
          (a.element.parentNode.contains(b.element) &&
            a.element.localName === "input" &&
            a.element.type !== "range"));
      if (!holds(one, other) && !holds(other, one))
        faults.add(`${one.name} and ${other.name} overprint`);
    }
  });

  // The player draws its labels on a canvas.
  for (const player of [...descendants(within), within].filter(
    (node) => node.localName === "nms-player",
  )) {
    const scene = player.layout?.scene;
    if (!scene || !isSeen(player)) continue;
    const view = scene.stage.getBoundingClientRect();
    const chips = scene.marks
      .filter(({ chip }) => chip)
      .map(({ chip: [x1, y1, x2, y2], text }) => ({
        name: `the label "${text}"`,
        left: view.left + x1,
        right: view.left + x2,
        top: view.top + y1,
        bottom: view.top + y2,
      }));
    chips.forEach((chip, at) => {
      if (chip.right > view.right + SLACK || chip.bottom > view.bottom + SLACK)
        faults.add(`${chip.name} is cut off`);
      for (const other of [...chips.slice(at + 1), ...shown.filter(({ layer }) => !layer)]) {
        if (overlap(chip, other)) faults.add(`${chip.name} and ${other.name} overprint`);
      }
    });
    for (const { text, chip } of scene.marks)
      if (text && !chip && scene.marks.length <= 26) faults.add(`the label "${text}" has no place`);
  }
  return [...faults];
};
