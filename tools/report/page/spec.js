// The pieces of a Vega specification that the charts share.
// Users' names enter only as data, never as expressions or keys: scales work on their indices.
'use strict';

const INK = '#1f2933';
const MUTED = '#59636e';
const FAINT = '#b8c0c8';
const FONT = 'system-ui, "Segoe UI", Helvetica, Arial, sans-serif';
// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS = ['#0072b2', '#e69f00', '#009e73', '#d55e00', '#cc79a7', '#56b4e9', '#333333', '#f0e442', '#999999'];

const unique = values => [...new Set(values)];
const indices = list => list.map((_, index) => index);
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const greatest = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const ruler = Object.assign(document.createElement('canvas').getContext('2d'), {font: `12px ${FONT}`});
const widthOf = names => Math.ceil(greatest(names.map(name => ruler.measureText(name).width))) + 2;
const field = (scale, name, more) => ({scale, field: name, ...more});
const constants = values => Object.fromEntries(Object.entries(values).map(([key, value]) => [key, {value}]));

function shortNumber(value) {
  const compact = Math.abs(value) >= 1e4;
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(1);
  return value.toLocaleString('en', {maximumSignificantDigits: compact || value < 1000 ? 3 : 4,
                                     notation: compact ? 'compact' : 'standard'}).replace('B', 'G').replace('K', 'k');
}

// A datum whose `row` indexes the figure's rows gets that row as its tooltip.
function mark(type, data, channels, fixed = {}) {
  return {type, from: {data}, encode: {update: {tooltip: {signal: 'datum'}, ...constants(fixed), ...channels}}};
}

function labels(data, channels, fixed = {}) {
  return {...mark('text', data, channels, {fontSize: 12, fill: INK, baseline: 'middle', ...fixed}), interactive: false};
}

// Powers of ten, with 2 and 5 between them if there is room.
function logTicks([low, high], room) {
  const decades = Math.log10(high / low);
  const steps = 3 * decades <= room ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; ++power)
    ticks.push(...steps.map(step => Number(`${step}e${power}`)));
  return ticks.filter(tick => tick >= low && tick <= high);
}

// A scale and its axis: logarithmic if asked, or if the values are positive and span a factor of ten; else from zero.
// With `cut`, it is linear between those two values.
function valueAxis(name, title, values, {log, cut, ticks = 6} = {}) {
  const [low, high] = [least(values), greatest(values)];
  const scale = {name, range: name === 'x' ? 'width' : 'height'};
  const axis = {scale: name, orient: name === 'x' ? 'bottom' : 'left', title, grid: true, tickCount: ticks,
                encode: {labels: {update: {text: {signal: 'shortNumber(datum.value)'}}}}};
  if (!cut && low > 0 && (log ?? high / low > 10)) {
    const domain = [low / 1.25, high * 1.25];
    const values = logTicks(domain, ticks + 2);
    return {scale: {...scale, type: 'log', domain},
            axis: {...axis, title: `${title}, log scale`, values, tickCount: 100}};
  }
  return {scale: {...scale, domain: cut ?? [0, high || 1], zero: false, nice: cut ? false : ticks}, axis};
}

// Names the series `shown`, which index `names`, in as many columns as fit.
function legend(names, shown, width, channels) {
  const columns = Math.max(1, Math.floor(width / (widthOf(shown.map(index => names[index])) + 40)));
  return {...channels, values: shown, columns, labelLimit: width - 30,
          encode: {labels: {update: {text: {signal: 'names[datum.value]'}}}}};
}

function ordinal(name, list, range) {
  return {name, type: 'ordinal', domain: indices(list), range};
}

// `width` takes in the axes and the legend; `height` is that of the plot alone.
function specification({width, height, names = [], data, ...rest}) {
  return {
    width, height, padding: 4, background: 'white', autosize: {type: 'fit-x', contains: 'padding'},
    signals: [{name: 'names', value: names}],
    data: Object.entries(data).map(([name, values]) => ({name, values})),
    config: {
      text: {font: FONT},
      axis: {labelFont: FONT, titleFont: FONT, labelFontSize: 12, titleFontSize: 12, titleFontWeight: 'normal',
             labelColor: MUTED, titleColor: MUTED, gridColor: '#e9ecef', domain: false, ticks: false, labelPadding: 6,
             titlePadding: 8, labelOverlap: true, labelSeparation: 6},
      legend: {orient: 'top', direction: 'horizontal', labelFont: FONT, labelFontSize: 12, labelColor: INK,
               columnPadding: 14, rowPadding: 4, offset: 14},
    },
    ...rest,
  };
}
