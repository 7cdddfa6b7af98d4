import { type Content, Markup, markup } from "../draw/markup.ts";

const STYLE = new Markup(`
* { box-sizing: border-box }
body { margin: 0; background: #f5f6f1; color: #1d2619; font: 15px/1.5 system-ui, sans-serif }
header { background: #24401f; color: #fff }
header > div, main { max-width: 1120px; margin: auto; padding: 24px }
header p { margin: 0; color: #c5d8b8 }
h1 { margin: 0; font-size: 28px }
h2 { margin: 32px 0 12px; font-size: 18px }
a { color: #1f5c99 }
small, figcaption { color: #5b6655; font-size: 13px }
td, figcaption, li { overflow-wrap: anywhere }
.figures, .gallery { display: grid; gap: 14px }
.figures { grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)) }
.gallery { grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr)); align-items: start }
.figures > div, figure, table, .chart, .notice { background: #fff; border: 1px solid #dde1d6; border-radius: 8px }
.figures > div { padding: 14px 16px }
.figures b { display: block; font-size: 22px; line-height: 1.2 }
.notice { margin: 14px 0; padding: 10px 16px; border-left: 4px solid #d98e04 }
.chart { max-width: 100%; height: auto; margin: 14px 8px 0 0; vertical-align: top }
figure { margin: 0; overflow: hidden; break-inside: avoid }
figure img { display: block; width: 100%; max-height: 80vh; object-fit: contain }
figcaption { padding: 8px 12px }
table { width: 100%; border-spacing: 0; font-variant-numeric: tabular-nums }
th, td { padding: 7px 14px; text-align: left }
th { color: #5b6655; font-size: 13px }
tr + tr td { border-top: 1px solid #eceee7 }
.key { margin-right: 18px; white-space: nowrap }
.key i { display: inline-block; width: 12px; height: 12px; margin-right: 6px; border-radius: 3px }
.status { padding: 1px 8px; border-radius: 10px; background: #fbe0dc; color: #8f1d12; font-size: 13px; white-space: nowrap }
.status.ok { background: #e0f0d8; color: #24561a }
.status.unsure { background: #fdefcb; color: #7a4f00 }
@page { margin: 14mm }
@media print {
  body, header { background: none; color: #000 }
  header p { color: #444 }
  .key i { print-color-adjust: exact }
  body { font-size: 12px }
  header > div, main { padding: 0 0 8px }
  h2 { margin: 16px 0 6px; break-after: avoid }
  th, td { padding: 2px 8px }
  tr, .figures, .chart, .notice { break-inside: avoid }
  .notice { padding: 0 12px }
  .figures { grid-template-columns: repeat(auto-fit, minmax(100px, 1fr)); gap: 6px }
  .figures > div { padding: 6px 8px }
  .figures b { font-size: 16px }
  small, th { font-size: 11px }
}`);

/** A whole HTML file that needs nothing beside it and can run no script. */
export function htmlPage(title: string, body: Content): string {
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>${title} · Paddyscope</title>
<style>${STYLE}</style>
</head>
<body>
<header><div><p>Paddyscope</p><h1>${title}</h1></div></header>
<main>${body}</main>
</body>
</html>
`.text;
}

export function table(headings: Content[], rows: Content[][]): Markup {
  const body = rows.map((row) => markup`<tr>${row.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`);
  return markup`<table><tr>${headings.map((heading) => markup`<th>${heading}</th>`)}</tr>\n${body}</table>`;
}

/** A row of large figures, each above its label. */
export function keyFigures(figures: [label: string, value: Content][]): Markup {
  const cards = figures.map(([label, value]) => markup`<div><b>${value}</b><small>${label}</small></div>`);
  return markup`<div class="figures">${cards}</div>`;
}

/** A coloured label for a record's status. */
export const badge = (status: string, text = status): Markup => markup`<span class="status ${status}">${text}</span> `;

/** An embedded JPEG with its caption, for a `gallery`. */
export function picture(jpeg: Buffer, description: string, caption: Content): Markup {
  return markup`<figure><img alt="${description}" src="data:image/jpeg;base64,${jpeg.toString("base64")}">
<figcaption>${caption}</figcaption></figure>\n`;
}
