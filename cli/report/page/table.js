// Every range name, sortable and searchable.

function shareCell(part, range) {
  const meter = element("span", `meter ${range.domain}`);
  meter.style.setProperty("--part", `${100 * part}%`);
  return element("span", "", percent(part), meter);
}

const timeColumn = (title, field) => ({title, value: range => range[field], show: duration});

const COLUMNS = [
  {title: "Name", value: labelOf, show: (label, range) => element("span", "", badge(range.domain), label)},
  timeColumn("Total", "total_ns"),
  timeColumn("Self", "self_ns"),
  {title: "Share", value: shareOf, show: shareCell},
  hasFrames
    ? {title: "Per frame", value: range => range.total_ns / report.frames, show: duration}
    : {title: "Mean", value: range => range.total_ns / range.count, show: duration},
  {title: "Count", value: range => range.count, show: whole},
  timeColumn("Min", "min_ns"),
  timeColumn("Median", "median_ns"),
  timeColumn("p99", "p99_ns"),
  timeColumn("Max", "max_ns"),
];

function tableRow(range) {
  const values = COLUMNS.map(column => column.value(range));
  const node = element("tr", "", ...COLUMNS.map(
    (column, index) => element("td", "", column.show(values[index], range))));
  node.firstChild.title = values[0];
  return {values, node, text: `${range.domain} ${values[0]}`.toLowerCase()};
}

function drawTable(rows, order) {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const shown = rows.filter(row => words.every(word => row.text.includes(word)));
  const collator = new Intl.Collator("en", {numeric: true});
  const compare = order.column ? (a, b) => a - b : collator.compare;
  shown.sort((a, b) => compare(a.values[order.column], b.values[order.column]) * (order.rising ? 1 : -1));
  document.querySelector("tbody").replaceChildren(...shown.map(row => row.node));
  document.querySelectorAll("th").forEach((header, index) => {
    if (index === order.column) header.setAttribute("aria-sort", order.rising ? "ascending" : "descending");
    else header.removeAttribute("aria-sort");
  });
  byId("table-note").textContent = [
    shown.length < rows.length && `${whole(shown.length)} of ${whole(rows.length)} ranges match.`,
    rows.length < report.range_count &&
      `This page holds the ${whole(rows.length)} longest of ${whole(report.range_count)} ranges.`,
  ].filter(Boolean).join(" ");
}

function showTable() {
  byId("ranges").hidden = !report.ranges.length;
  const rows = report.ranges.map(tableRow);
  const order = {column: 1, rising: false};
  document.querySelector("thead tr").append(...COLUMNS.map((column, index) => {
    const header = element("th", "", element("button", "", column.title));
    header.onclick = () => {
      order.rising = index === order.column ? !order.rising : index === 0;
      order.column = index;
      drawTable(rows, order);
    };
    return header;
  }));
  byId("search").oninput = () => drawTable(rows, order);
  drawTable(rows, order);
}
