"use strict";

// `ast` interprets expressions, since the page's policy forbids eval.
const OPTIONS = { actions: false, renderer: "svg", ast: true };

function widget(control, parent, changed) {
  const label = parent.appendChild(document.createElement("label"));
  const input = document.createElement(control.slider ? "input" : "select");
  const shown = document.createElement("output");
  label.append(control.label, input, shown);
  if (control.slider) input.type = "range";
  input.addEventListener("input", changed);
  let offered = [];
  // Offers the values that earlier controls leave, and returns the chosen one.
  return (values) => {
    if (JSON.stringify(values) !== JSON.stringify(offered)) {
      offered = values;
      if (control.slider) {
        input.max = values.length - 1;
        input.value = input.max;
      } else {
        input.replaceChildren(...values.map((value, index) => new Option(value, index)));
      }
    }
    const chosen = offered[Number(input.value)];
    if (control.slider) shown.textContent = `${chosen} of ${offered.at(-1)}`;
    return chosen;
  };
}

function show(figure) {
  const { spec, controls, data } = JSON.parse(figure.querySelector("script").textContent);
  const chart = figure.querySelector(".chart");
  let drawn = Promise.resolve();
  const widgets = controls.map((control) => widget(control, figure.querySelector(".controls"), draw));

  function draw() {
    let sets = data;
    controls.forEach(({ column }, index) => {
      const first = sets[0].columns.indexOf(column);
      const chosen = widgets[index]([...new Set(sets[0].rows.map((row) => row[first]))]);
      sets = sets.map((set) => {
        const at = set.columns.indexOf(column);
        return at < 0 ? set : { ...set, rows: set.rows.filter((row) => row[at] === chosen) };
      });
    });
    const datasets = Object.fromEntries(
      sets.map(({ name, columns, rows }) => [
        name,
        rows.map((row) => Object.fromEntries(columns.map((column, at) => [column, row[at]]))),
      ]),
    );
    drawn = drawn
      .then((earlier) => {
        earlier?.finalize();
        // Holds the page still while the chart is replaced.
        chart.style.minHeight = `${chart.offsetHeight}px`;
        return vegaEmbed(chart, { ...spec, datasets: { ...spec.datasets, ...datasets } }, OPTIONS);
      })
      .catch((error) => {
        chart.textContent = `This chart could not be drawn: ${error.message}`;
        console.error(error);
      })
      .finally(() => {
        chart.style.minHeight = "";
        figure.dataset.drawn = "";
      });
  }
  draw();
}

document.querySelectorAll("figure").forEach(show);
