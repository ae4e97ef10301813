const DPI = 300;

const rowsOf = (part) => [...part.querySelectorAll("[data-csv]")];

// A row's plain values, from its line of the CSV.
function fieldsOf(row) {
  const fields = `,${row.dataset.csv}`.matchAll(/,(?:"((?:[^"]|"")*)"|([^,]*))/g);
  return Array.from(fields, ([, quoted, bare]) => bare ?? quoted.replaceAll('""', '"'));
}

function save(name, type, ...content) {
  const href = URL.createObjectURL(new Blob(content, { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

// A word processor gets the table as it is shown. A spreadsheet or an editor gets tabs, unrounded.
function tableFlavours(table) {
  const rows = rowsOf(table).map(fieldsOf), copy = document.createElement("table");
  const shown = (parts) => [...parts].filter((part) => part.checkVisibility());
  for (const { cells } of shown(table.rows)) {
    const row = copy.insertRow();
    for (const { tagName, colSpan, innerText } of shown(cells)) {
      const textContent = innerText.replace(/\s+/g, " ").trim();
      row.append(Object.assign(document.createElement(tagName), { textContent }, colSpan > 1 && { colSpan }));
    }
  }
  const quoted = (field) => (/[\t\r\n"]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field);
  return { "text/plain": rows.map((fields) => fields.map(quoted).join("\t")).join("\n"), "text/html": copy.outerHTML };
}

const svgOf = (figure) => new XMLSerializer().serializeToString(figure.querySelector("svg"));

// The chunk by which a PNG states its resolution. A canvas writes none.
function resolutionChunk() {
  const bytes = new Uint8Array([0, 0, 0, 9, ...new TextEncoder().encode("pHYs"), ...Array(13).fill(0)]);
  const view = new DataView(bytes.buffer);
  for (const at of [8, 12]) view.setUint32(at, Math.round(DPI / 0.0254));
  bytes[16] = 1;
  let crc = -1;
  for (const byte of bytes.subarray(4, 17)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  view.setInt32(17, ~crc);
  return bytes;
}

const tools = {
  Copy(part) {
    const table = part.querySelector("table");
    const text = () => part.lastElementChild.innerText.replace(/−(?=\d)/g, "-");
    const flavours = Object.entries(table ? tableFlavours(table) : { "text/plain": text() });
    const blobs = flavours.map(([type, content]) => [type, new Blob([content], { type })]);
    return navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
  },
  CSV(part, name) {
    save(`${name}.csv`, "text/csv", ...rowsOf(part).map((row) => `${row.dataset.csv}\n`));
  },
  SVG(part, name) {
    save(`${name}.svg`, "image/svg+xml", svgOf(part));
  },
  async PNG(part, name) {
    const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svgOf(part))}` });
    await image.decode();
    const points = part.querySelector("svg").viewBox.baseVal;
    const [width, height] = [points.width, points.height].map((length) => Math.round((length * DPI) / 72));
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "white" });
    pen.fillRect(0, 0, width, height);
    pen.drawImage(image, 0, 0, width, height);
    const png = await new Promise((done) => canvas.toBlob(done));
    // The signature and the header take 33 bytes.
    save(`${name}.png`, png.type, png.slice(0, 33), resolutionChunk(), png.slice(33));
  },
};

for (const button of document.querySelectorAll("[data-tool]")) {
  const { tool } = button.dataset, part = button.closest("[data-name]");
  button.title = { Copy: "Copy: as shown for a document, unrounded as plain text", PNG: `Save as PNG, ${DPI} dpi` }[tool] ?? `Save as ${tool}`;
  button.addEventListener("click", async () => {
    try {
      await tools[tool](part, part.dataset.name);
      button.textContent = "Done";
    } catch {
      button.textContent = "The browser refused";
    }
    setTimeout(() => (button.textContent = tool), 2000);
  });
}

// Paper cannot be clicked, so what is folded opens for printing, unless it runs to many pages.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open]):not(:has(tr:nth-child(81)))");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
