// Boxes on the screen. A rotated one is an upright box, turned about its centre by an angle.

export const centreOf = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];
export const rectangleOf = ([x1, y1, x2, y2]) => [x1, y1, x2 - x1, y2 - y1];
export const grown = ([x1, y1, x2, y2], by) => [x1 - by, y1 - by, x2 + by, y2 + by];
export const collide = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

export function turned([x, y], [aboutX, aboutY], angle) {
  const [across, down, cos, sin] = [x - aboutX, y - aboutY, Math.cos(angle), Math.sin(angle)];
  return [aboutX + across * cos - down * sin, aboutY + across * sin + down * cos];
}

/** x and y of each of the four corners, in one list. */
export function turnedCorners(box, angle) {
  const [x1, y1, x2, y2] = box;
  // prettier-ignore
  const corners = [[x1, y1], [x2, y1], [x2, y2], [x1, y2]];
  return corners.flatMap((corner) => turned(corner, centreOf(box), angle));
}

/** The upright box around some outlines, each a list of x and y in turn. */
export function boundsOf(outlines) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const outline of outlines) {
    for (let at = 0; at < outline.length; at++) {
      const axis = at % 2;
      bounds[axis] = Math.min(bounds[axis], outline[at]);
      bounds[axis + 2] = Math.max(bounds[axis + 2], outline[at]);
    }
  }
  return bounds;
}

/** Add an outline to a path: two corners are an upright box, and four a polygon. */
export function addOutline(path, outline) {
  if (outline.length === 4) return path.rect(...rectangleOf(outline));
  path.moveTo(outline[0], outline[1]);
  for (let at = 2; at < outline.length; at += 2) path.lineTo(outline[at], outline[at + 1]);
  path.closePath();
}
