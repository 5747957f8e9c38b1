// A curve with one point marked, on which a click chooses another.

import { svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [680, 300, 62, 18, 10, 42];
const TICKS = [0, 0.2, 0.4, 0.6, 0.8, 1];

/** An axis has a `title`, a function `of` a point that runs from 0 to 1, and a `tick` text. */
export function chart(points, chosen, across, up, choose) {
  const x = (share) => LEFT + share * (WIDTH - LEFT - RIGHT);
  const y = (share) => HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM);
  const place = (point) => [x(across.of(point)), y(up.of(point))];
  const line = points.map(place).join(" ");
  const floor = (point) => [place(point)[0], y(0)];

  function onclick(event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(event.currentTarget.getScreenCTM().inverse());
    const distance = (point) => Math.hypot(place(point)[0] - at.x, place(point)[1] - at.y);
    choose(points.reduce((best, point) => (distance(point) < distance(best) ? point : best)));
  }

  const [cx, cy] = points.includes(chosen) ? place(chosen) : [];
  return svg("svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${up.title} against ${across.title}`, onclick },
    TICKS.map((tick) => [
      svg("line", { class: "grid", x1: x(0), x2: x(1), y1: y(tick), y2: y(tick) }),
      svg("text", { x: x(0) - 8, y: y(tick) + 4, "text-anchor": "end" }, up.tick(tick)),
      svg("text", { x: x(tick), y: y(0) + 18, "text-anchor": "middle" }, across.tick(tick)),
    ]),
    svg("text", { x: x(0.5), y: HEIGHT - 4, "text-anchor": "middle" }, across.title),
    svg("text", { transform: `translate(11 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, up.title),
    svg("polygon", { class: "area", points: `${floor(points[0])} ${line} ${floor(points.at(-1))}` }),
    svg("polyline", { class: "curve", points: line }),
    cx != null && [
      svg("path", { class: "guide", d: `M${x(0)} ${cy}H${cx}V${y(0)}` }),
      svg("circle", { cx, cy, r: 6 }),
    ]);
}
