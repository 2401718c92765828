"use strict";
// Text from the service enters the page only as text nodes.

const POLL_MS = 250, TIMEOUT_MS = 1500, PICTURE_MS = 500;
const UNITS_PER_DEGREE = 3, TREND_SECONDS = 300;
const SILENT = {
  troubles: ["The service does not answer."], notes: [], attitude: null,
  drift: [], cameras: [], tasks: [], gauges: [], readings: [], outputs: [],
};

const byId = (id) => document.getElementById(id);
const signed = (degrees) => degrees == null ? "unknown" : `${degrees < 0 ? "" : "+"}${degrees.toFixed(2)}°`;
const hertz = (rate) => `${rate.toFixed(1)} Hz`;
const age = (s) => s == null ? "none" : s < 1 ? `${Math.round(1000 * s)} ms` : `${s.toFixed(0)} s`;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), {className});
  element.append(...children);
  return element;
}

function showTable(id, headings, rows) {
  const row = (tag) => (cells) => make("tr", "", ...cells.map((cell) => make(tag, "", `${cell}`)));
  byId(id).replaceChildren(row("th")(headings), ...rows.map(row("td")));
}

function showAttitude({attitude, drift}) {
  const known = attitude?.status === "ok";
  byId("world").setAttribute("visibility", known ? "visible" : "hidden");
  if (known) {
    const lift = UNITS_PER_DEGREE * (attitude.pitch_deg ?? 0);
    byId("world").setAttribute("transform", `rotate(${-attitude.roll_deg}) translate(0 ${lift})`);
  }
  const angles = (x) => `roll ${signed(x.roll_deg)}, pitch ${signed(x.pitch_deg)}`;
  const reason = attitude ? `: ${attitude.status.replaceAll("_", " ")}` : "";
  byId("angles").textContent = known ? angles(attitude) : `No attitude${reason}`;
  byId("drift").textContent = drift.map((x) => `Drift of ${x.source}: ${angles(x)}`).join("\n");
}

function trend({trend: values, ends}) {
  const [min, max] = ends ?? [];
  const known = values.filter((value) => value != null);
  const low = min ?? Math.min(...known), span = (max ?? Math.max(...known)) - low || 1;
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(byId("horizon").namespaceURI, tag));
  const width = Math.min(Math.max(values.length - 1, 30), TREND_SECONDS);
  const steps = values.map((value, index) => value == null ? "" :
    `${values[index - 1] == null ? "M" : "L"}${index} ${1 - (value - low) / span}h0`);
  path.setAttribute("d", steps.join(""));
  svg.setAttribute("class", "trend");
  svg.setAttribute("viewBox", `0 -0.05 ${width} 1.1`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.append(path);
  return svg;
}

function card(reading, remark = "") {
  return make("div", "",
    make("p", "", reading.label, make("span", "quiet", ` on ${reading.source}${remark}`)),
    make("p", reading.status === "ok" ? "value" : "value bad", reading.text.replaceAll("+/-", "±")),
    trend(reading));
}

function showCards(id, cards) {
  byId(id).replaceChildren(...(cards.length ? cards : [make("p", "quiet", "None")]));
}

function showCameras({cameras}) {
  const list = byId("cameras");
  cameras = cameras.flatMap((camera, index) => [
    {...camera, file: index},
    ...camera.maps.map((task) => ({...camera, task, file: `${index}-${task}`})),
  ]);
  if (list.children.length !== cameras.length) {
    list.replaceChildren(...cameras.map(() => make("figure", "", make("figcaption", ""), make("img", ""))));
  }
  cameras.forEach((camera, index) => {
    const [caption, image] = list.children[index].children;
    const state = camera.up ? hertz(camera.rate_hz) : "no picture";
    const about = camera.task ?? `${state}, newest frame ${age(camera.age_s)}, ${camera.late} late`;
    caption.replaceChildren(camera.name, make("span", camera.up ? "quiet" : "bad", ` ${about}`));
    image.hidden = !camera.up;
    image.alt = "";
    if (camera.up && image.complete && !(Date.now() - image.dataset.asked < PICTURE_MS)) {
      image.dataset.asked = Date.now();
      image.src = `cameras/${camera.file}.jpg?${image.dataset.asked}`;
    }
  });
}

function show(state) {
  byId("verdict").textContent = state.working ? "Working" : "Not working fully";
  byId("verdict").className = state.working ? "good" : "bad";
  for (const id of ["troubles", "notes"]) {
    byId(id).replaceChildren(...state[id].map((text) => make("li", "", text)));
  }
  showAttitude(state);
  showCards("gauges", state.gauges.map((gauge) => card(gauge, gauge.name ? "" : ", not sent")));
  showCards("readings", state.readings.map((reading) => card(reading)));
  showCameras(state);
  const tasks = state.tasks.map((x) => [x.camera, x.task, hertz(x.rate_hz), x.dropped, x.failed]);
  if (state.recording?.frames != null) {
    tasks.push(["all", "recording", `${state.recording.frames} frames`, state.recording.dropped, ""]);
  }
  showTable("tasks", ["Camera", "Task", "Rate", "Dropped", "Failed"], tasks);
  showTable("outputs", ["Output", "Port", "State", "Rate", "Dropped", "Delay, 99%"],
    state.outputs.map((x) => [x.name, x.port, x.up ? "open" : "failed", hertz(x.rate_hz), x.dropped,
      age(x.latency_p99_s)]));
}

async function poll() {
  let state = SILENT;
  try {
    if (!document.hidden) {
      state = await (await fetch("state.json", {signal: AbortSignal.timeout(TIMEOUT_MS)})).json();
    }
  } catch {
    // An old value must not look fresh, so the page empties.
  }
  show(document.hidden ? {...SILENT, troubles: []} : state);
  setTimeout(poll, POLL_MS);
}

poll();
