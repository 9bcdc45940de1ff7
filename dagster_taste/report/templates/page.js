"use strict";

// `ast` interprets expressions, since the page's policy forbids eval.
const OPTIONS = { actions: false, renderer: "svg", ast: true };
const NARROW = 600;
// Long names often differ only at the end, as "too much" and "too little" do.
const ENDS_KEPT = "truncate(datum.label, 23, 'center', '…')";

// What the reader has chosen, by column. Controls and charts are both set from it, never from
// each other, so whatever a browser restores on Back cannot part them.
const chosen = new Map(history.state);
const views = [];

function choose(column, value) {
  chosen.set(column, value);
  history.replaceState([...chosen], "");
  views.forEach((view) => view());
}

function payload(element) {
  return JSON.parse(element.querySelector("script").textContent);
}

// Returns a function that offers some values, and says which of them is chosen.
function widget(control, parent) {
  const label = parent.appendChild(document.createElement("label"));
  const input = document.createElement(control.slider ? "input" : "select");
  const shown = document.createElement("output");
  let offered = [];
  label.append(control.label, input, shown);
  input.autocomplete = "off";
  if (control.slider) input.type = "range";
  input.addEventListener("input", () => choose(control.column, offered[Number(input.value)]));
  return (values) => {
    if (control.slider) input.max = values.length - 1;
    else if (JSON.stringify(values) !== JSON.stringify(offered)) {
      input.replaceChildren(...values.map((value, index) => new Option(value, index)));
    }
    offered = values;
    const usual = values.at(control.slider ? -1 : 0);
    // A sentence says Product 1 where the data say 1.
    const wanted = chosen.get(control.column);
    const value = [wanted, String(wanted).replace(/^Product /, ""), control.start].find((v) => values.includes(v)) ?? usual;
    input.value = values.indexOf(value);
    if (control.slider) shown.textContent = `${value} of ${usual}`;
    return value;
  };
}

const shared = new Map();
for (const bar of document.querySelectorAll(".shared")) {
  for (const { control, values } of payload(bar)) {
    const offer = widget(control, bar);
    shared.set(control.column, () => offer(values));
  }
}

function fitted(spec, room) {
  if (room > NARROW) return spec;
  if (spec.columns) return { ...spec, columns: Math.max(1, Math.floor((spec.columns * room) / 900)) };
  if (!spec.usermeta?.fits) return spec;
  const config = { ...spec.config, axisY: { labelLimit: 0, labelExpr: ENDS_KEPT } };
  return { ...spec, config, width: room, autosize: { type: "fit-x", contains: "padding" } };
}

// Marks the chosen panelist's name, and brings it into view in a chart that scrolls sideways.
function pointOut(chart) {
  for (const text of chart.querySelectorAll("text")) {
    if (text.classList.toggle("pointed", text.textContent === chosen.get("panelist"))) {
      chart.scrollLeft += text.getBoundingClientRect().left - innerWidth / 2;
    }
  }
  chart.parentNode.classList.toggle("wide", chart.scrollWidth > chart.clientWidth + 4);
}

function chartView(figure) {
  const { spec, controls, data } = payload(figure);
  const chart = figure.querySelector(".chart");
  figure.dataset.controls = controls.map((control) => control.column).join(" ");
  const offers = controls.map((c) => shared.get(c.column) ?? widget(c, figure.querySelector(".controls")));
  let drawn = Promise.resolve();
  let showing;
  return () => {
    let sets = data;
    const names = controls.map(({ column, label, slider }, index) => {
      const first = sets[0].columns.indexOf(column);
      const value = offers[index]([...new Set(sets[0].rows.map((row) => row[first]))]);
      sets = sets.map((set) => {
        const at = set.columns.indexOf(column);
        return at < 0 ? set : { ...set, rows: set.rows.filter((row) => row[at] === value) };
      });
      return slider ? `${label.toLowerCase()} ${value}` : value;
    });
    if (showing === JSON.stringify(names)) return void drawn.then(() => pointOut(chart));
    showing = JSON.stringify(names);
    const datasets = Object.fromEntries(
      sets.map(({ name, columns, rows }) => [
        name,
        rows.map((row) => Object.fromEntries(columns.map((column, at) => [column, row[at]]))),
      ]),
    );
    drawn = drawn
      .then((earlier) => {
        earlier?.finalize();
        const title = figure.querySelector(".chosen");
        const colon = title.previousSibling.data.endsWith("?") ? "" : ":";
        title.textContent = names.length ? `${colon} ${names.join(", ")}` : "";
        if (!sets[0].rows.length) return chart.replaceChildren("There is nothing to show for this choice.");
        // Holds the page still while the chart is replaced.
        chart.style.minHeight = `${chart.offsetHeight}px`;
        const whole = { ...fitted(spec, figure.clientWidth), datasets: { ...spec.datasets, ...datasets } };
        return vegaEmbed(chart, whole, OPTIONS);
      })
      .catch((error) => {
        chart.textContent = `This chart could not be drawn: ${error.message}`;
        console.error(error);
      })
      .finally(() => {
        chart.style.minHeight = "";
        chart.style.setProperty("--drawn", `${chart.querySelector("svg")?.getAttribute("width") ?? 0}px`);
        pointOut(chart);
        figure.dataset.drawn = "";
      });
  };
}

function comparisonView(block) {
  const { products, rows } = payload(block);
  const [first, second] = ["Compare", "with"].map((label, side) =>
    widget({ column: `product ${side}`, label, start: products[rows[0][side]] }, block.querySelector(".controls")),
  );
  return () => {
    const one = first(products);
    const pair = [one, second(products.filter((product) => product !== one))];
    block.querySelector(".chosen").textContent = `: ${pair.join(" and ")}`;
    const body = block.querySelector("tbody");
    body.replaceChildren();
    for (const [higher, lower, attribute, ...cells] of rows) {
      if (!pair.includes(products[higher]) || !pair.includes(products[lower])) continue;
      const line = body.insertRow();
      for (const text of [...attribute, products[higher], ...cells]) line.insertCell().textContent = text;
      line.lastChild.className = cells.at(-1) === "different" ? "good" : "plain";
    }
  };
}

function searchView(input) {
  const rows = [...input.closest(".searched").querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  input.addEventListener("input", () => choose("search", input.value));
  return () => {
    input.value = chosen.get("search") ?? "";
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, at) => (row.hidden = !words.every((word) => texts[at].includes(word))));
    input.nextElementSibling.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  };
}

for (const [selector, view] of [["figure", chartView], [".comparison", comparisonView], ["[type=search]", searchView]]) {
  views.push(...[...document.querySelectorAll(selector)].map(view));
}
for (const link of document.querySelectorAll(".evidence")) {
  link.addEventListener("click", (event) => {
    const wanted = Object.entries(JSON.parse(link.dataset.chosen));
    wanted.forEach(([column, value]) => choose(column, value));
    const figures = [...document.querySelectorAll(`${link.hash} figure`)];
    const shows = (figure) => wanted.some(([column]) => figure.dataset.controls.split(" ").includes(column));
    if (figures.some(shows)) {
      event.preventDefault();
      figures.find(shows).scrollIntoView();
    }
  });
}
// A link within the page starts a new entry in the history, with no state.
addEventListener("hashchange", () => history.replaceState([...chosen], ""));
addEventListener("pageshow", () => views.forEach((view) => view()));
