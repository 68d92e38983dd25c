// A table to sort and search, whose first column stays in sight when it scrolls sideways.

const ROWS_AT_FIRST = 30;

class Table {
  // Each column has a `title`, a `value` to sort an item by, and `show(value, item)`. The first one
  // holds the names. With `sortedBy` -1, the items keep their order until a heading is pressed.
  constructor(columns, items, sortedBy) {
    Object.assign(this, {columns, sortedBy, rising: false, limit: ROWS_AT_FIRST, words: []});
    this.rows = items.map(item => ({item, values: columns.map(column => column.value(item))}));
    this.headers = columns.map((column, index) => {
      const header = withAttributes(element("th", "", element("button", "", column.title)), {
        scope: "col",
      });
      header.onclick = () => {
        this.rising = index === this.sortedBy ? !this.rising : index === 0;
        this.sortedBy = index;
        this.draw();
      };
      return header;
    });
    this.body = element("tbody", "");
    this.note = withAttributes(element("span", "note"), {"aria-live": "polite"});
    this.more = button("Show all", () => {
      this.limit = Infinity;
      this.draw();
      this.body.children[ROWS_AT_FIRST].querySelector("button")?.focus({preventScroll: true});
    });
    this.node = element(
      "div",
      "table",
      element(
        "div",
        "scroller",
        element("table", "", element("thead", "", element("tr", "", ...this.headers)), this.body),
      ),
      element("p", "controls", this.note, this.more),
    );
    this.draw();
  }

  search(text) {
    this.words = text.toLowerCase().split(/\s+/);
    this.draw();
  }

  draw() {
    const {sortedBy, columns} = this;
    const found = this.rows.filter(({item, values}) =>
      this.words.every(word => `${item.domain} ${values[0]}`.toLowerCase().includes(word)),
    );
    const compare = sortedBy ? (a, b) => a - b : new Intl.Collator("en", {numeric: true}).compare;
    if (sortedBy >= 0)
      found.sort(
        (a, b) => compare(a.values[sortedBy], b.values[sortedBy]) * (this.rising ? 1 : -1),
      );
    this.body.replaceChildren(
      ...found
        .slice(0, this.limit)
        .map(
          row =>
            (row.node ??= element(
              "tr",
              "",
              ...columns.map((column, index) =>
                element("td", "", column.show(row.values[index], row.item)),
              ),
            )),
        ),
    );
    this.headers.forEach((header, index) => {
      if (index === sortedBy)
        header.setAttribute("aria-sort", this.rising ? "ascending" : "descending");
      else header.removeAttribute("aria-sort");
    });
    this.more.hidden = found.length <= this.limit;
    this.note.textContent = sentences(
      found.length < this.rows.length &&
        `${whole(found.length)} of ${whole(this.rows.length)} match.`,
      found.length > this.limit && `Showing the first ${this.limit} of ${whole(found.length)}.`,
    );
  }
}

function nameColumn(nameOf, onpress) {
  return {
    title: "Name",
    value: nameOf,
    show: (name, item) => {
      const made = element("button", "name", badge(item.domain), name);
      made.onclick = () => onpress(item, name);
      return made;
    },
  };
}

// Fills the section that has the search box. `tables` maps a title to a Table; one shows at a time.
function showTables(tables) {
  const search = byId("search"),
    titles = Object.keys(tables).filter(title => tables[title].rows.length);
  byId("tables").hidden = !titles.length;
  if (!titles.length) return;
  const show = () => {
    const shown = titles.find(title => title === address.get("table")) ?? titles[0];
    tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", titles[index] === shown));
    byId("table").replaceChildren(tables[shown].node);
    tables[shown].search(search.value);
  };
  const tabs = titles.map(title =>
    button(title, () => {
      address.set("table", title);
      show();
    }),
  );
  byId("tabs").append(...tabs);
  search.oninput = () => {
    address.set("search", search.value);
    show();
  };
  const restore = () => {
    search.value = address.get("search") ?? "";
    show();
  };
  addEventListener("pageshow", restore);
  addEventListener("hashchange", restore);
  restore();
}
