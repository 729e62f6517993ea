// A figure as a file.
'use strict';

// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
function csvField(value) {
  if (typeof value !== 'string') return String(value ?? '');
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvOf({columns, rows}) {
  return [columns, ...rows].map(row => `${row.map(csvField).join(',')}\r\n`).join('');
}

// A copy of the drawing that stands alone.
function svgOf(element) {
  const svg = element.querySelector('.chart svg').cloneNode(true);
  const title = document.createElementNS(svg.namespaceURI, 'title');
  title.textContent = element.querySelector('h3').textContent;
  svg.prepend(title);
  return new XMLSerializer().serializeToString(svg);
}

function download(name, type, text) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([text], {type}));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Leaves nothing of the page but one line with the SVG in Base64, for figure_svg.sh.
function replacePageWith(svg) {
  const bytes = Array.from(new TextEncoder().encode(`${svg}\n`), byte => String.fromCharCode(byte));
  document.documentElement.textContent = `\nsvg:${btoa(bytes.join(''))}\n`;
}
