// Each kind of figure turns {columns, rows, options} and a width in pixels into a Vega specification.
// options.series fixes the order and the colours of the series.
'use strict';

const NARROW_PX = 560;
const AXIS_PX = 60;  // about what a vertical axis takes
const MAX_NAMED_POINTS = 24;

function seriesOf({rows, options}, column) {
  const names = unique([...options.series ?? [], ...rows.map(row => row[column])]);
  return {names, shown: indices(names).filter(index => rows.some(row => row[column] === names[index]))};
}

// Rows: series, epoch, mean, lowest, highest. Options: references, as [series, value]; top, where the axis is cut.
function curves(figure, width) {
  const {columns, rows, options: {references = [], top}} = figure;
  const {names, shown} = seriesOf(figure, 0);
  const points = rows.map(([name, x, y, low, high], row) => ({series: names.indexOf(name), x, y, low, high, row}));
  const rules = references.map(([name, y]) => ({series: names.indexOf(name), y}));
  const values = [...points.flatMap(point => [point.low, point.high]), ...rules.map(rule => rule.y)];
  const y = valueAxis('y', columns[2], values, {cut: top && [0.85 * least(values), top]});
  const lastEpoch = greatest(points.map(point => point.x));
  const titles = names.map((name, series) => {
    const published = rules.find(rule => rule.series === series);
    const hidden = points.every(point => point.series !== series || point.y > top);
    const remarks = [published && `published ${published.y}, dotted`, hidden && 'off the scale'].filter(Boolean);
    return remarks.length > 0 ? `${name} (${remarks.join('; ')})` : name;
  });
  const x = field('x', 'x');
  const colour = field('colour', 'series');
  const lineColours = COLOURS.slice(0, 7);
  return specification({
    width, height: width < NARROW_PX ? 240 : 300, names: titles,
    data: {points, rules, dots: points.filter(point => !(point.y > top))},
    scales: [{name: 'x', range: 'width', domain: [0, lastEpoch]}, y.scale, ordinal('colour', names, lineColours),
             ordinal('dash', names, indices(names).map(i => [[1, 0], [7, 3], [9, 3, 2, 3]][Math.floor(i / 7) % 3]))],
    axes: [{scale: 'x', orient: 'bottom', title: columns[1], domain: true, domainColor: FAINT, format: 'd',
            tickCount: Math.min(lastEpoch, Math.floor(width / 80))}, y.axis],
    legends: names.length > 1 || rules.length > 0 ? [legend(titles, shown, width - AXIS_PX, {
      stroke: 'colour', strokeDash: 'dash', symbolType: 'stroke', symbolStrokeWidth: 2.5, symbolSize: 400})] : [],
    marks: [
      {type: 'group', clip: true, marks: [
        mark('rule', 'rules', {x2: {signal: 'width'}, y: field('y', 'y'), stroke: colour},
             {x: 0, strokeDash: [1.5, 3], strokeWidth: 1.5}),
        {type: 'group', from: {facet: {name: 'curve', data: 'points', groupby: 'series'}}, marks: [
          {...mark('area', 'curve', {x, y: field('y', 'low'), y2: field('y', 'high'), fill: colour}, {opacity: 0.18}),
           interactive: false},
          {...mark('line', 'curve', {x, y: field('y', 'y'), stroke: colour, strokeDash: field('dash', 'series')},
                   {strokeWidth: 1.8, strokeJoin: 'round'}), interactive: false}]}],
       encode: {update: {width: {signal: 'width'}, height: {signal: 'height'}}}},
      mark('symbol', 'dots', {x, y: field('y', 'y'), fill: colour},
           {size: lastEpoch > 20 ? 6 : 36, stroke: 'transparent', strokeWidth: 10})],
  });
}

// Rows: bar, series, value; the values of a bar are stacked. Options: limit, where a rule is drawn; totals: false, for
// shares of 100; ranges: true, if a fourth column says where a bar starts.
function bars(figure, width) {
  const {columns, rows, options: {limit, totals = true, ranges = false}} = figure;
  const {names, shown} = seriesOf(figure, 1);
  const ends = unique(rows.map(row => row[0])).map((name, bar) => ({name, bar, to: 0}));
  const pieces = rows.map(([name, series, value, start], row) => {
    const end = ends.find(other => other.name === name);
    const from = ranges ? start ?? 0 : end.to;
    end.to += value;
    end.text = (ranges && from > 0 ? `${shortNumber(from)} to ` : '') + shortNumber(end.to);
    end.textAt = end.to > 0.85 * limit ? Math.max(end.to, limit) : end.to;  // clear of the rule
    return {bar: end.bar, series: names.indexOf(series), from, to: end.to, row};
  });
  const nameWidth = widthOf(ends.map(end => end.name));
  const namesAbove = nameWidth > 0.4 * width;
  const step = namesAbove ? 36 : ends.length > 12 ? 20 : 26;
  const thickness = namesAbove ? 14 : step - 6;
  const at = offset => ({signal: `(datum.bar + 1) * ${step} - ${thickness + 3 - offset}`});
  const x = valueAxis('x', columns[2], [...ends.map(end => end.to), limit ?? 0],
                      {log: false, cut: totals ? undefined : [0, 100], ticks: Math.floor(width / 110) + 1});
  return specification({
    width, height: step * ends.length, names,
    data: {pieces, ends, totals: totals ? ends : [], limits: limit ? [{limit}] : []},
    scales: [x.scale, ordinal('colour', names, COLOURS)],
    axes: [x.axis],
    legends: [legend(names, shown, namesAbove ? width : width - nameWidth, {fill: 'colour', symbolType: 'square'})],
    marks: [
      mark('rect', 'pieces', {x: field('x', 'from'), x2: field('x', 'to'), y: at(0), fill: field('colour', 'series')},
           {height: thickness}),
      mark('rule', 'limits', {x: field('x', 'limit'), y2: {signal: 'height'}}, {y: 0, stroke: INK, strokeDash: [4, 3]}),
      labels('ends', {text: {field: 'name'}, y: at(namesAbove ? -8 : thickness / 2)},
             namesAbove ? {x: 0, limit: width - 50} : {x: -8, align: 'right'}),
      labels('totals', {text: {field: 'text'}, x: field('x', 'textAt', {offset: 5}), y: at(thickness / 2)},
             {fill: MUTED})],
  });
}

// The two lines of a roofline, over the intensities `xs` and the ridge where they meet.
function roofOver(xs, {gops, gb_per_s: bandwidth}) {
  const ridge = gops / bandwidth;
  const [left, right] = [least([...xs, ridge / 4]), greatest([...xs, ridge * 4])];
  return [{x: left, y: left * bandwidth}, {x: ridge, y: gops},
          {x: right, y: gops, text: `peaks: ${shortNumber(bandwidth)} GB/s, ${shortNumber(gops)} G-ops/s`}];
}

// The points whose names, written to their right, would stay inside the plot and cover no other point or name.
function namedPoints(points, xScale, yScale, width, height) {
  if (points.length > MAX_NAMED_POINTS) return [];
  const share = ({type, domain: [low, high]}, value) =>
    type === 'log' ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
  const boxes = points.map(point => ({point, x: width * share(xScale, point.x), y: height * share(yScale, point.y)}));
  return boxes.filter(box => {
    const right = box.x + 14 + widthOf([box.point.name]);
    const covers = other => other !== box && Math.abs(other.y - box.y) < 12 && other.x >= box.x && other.x < right;
    return right < width + 20 && !boxes.some(covers);
  }).map(box => box.point);
}

// Rows: name, series, x, y. Options: roof, as {gops, gb_per_s}; highlight_first: true, to grey the other series.
function scatter(figure, width) {
  const {columns, rows, options} = figure;
  const {names, shown} = seriesOf(figure, 1);
  const points = rows.map(([name, series, x, y], row) => ({name, series: names.indexOf(series), x, y, row}));
  points.sort((a, b) => b.series - a.series);
  const roof = options.roof ? roofOver(points.map(point => point.x), options.roof) : [];
  const log = options.roof ? true : undefined;
  const x = valueAxis('x', columns[2], [...points, ...roof].map(p => p.x), {log, ticks: Math.floor(width / 90)});
  const y = valueAxis('y', columns[3], [...points, ...roof].map(p => p.y), {log});
  const place = {x: field('x', 'x'), y: field('y', 'y')};
  const height = width < NARROW_PX ? 240 : 300;
  return specification({
    width, height, names,
    data: {points, roof, peak: roof.slice(-1), named: namedPoints(points, x.scale, y.scale, width - AXIS_PX, height)},
    scales: [x.scale, y.scale, ordinal('shape', names, ['circle', 'square', 'triangle-up']),
             ordinal('colour', names, options.highlight_first ? [COLOURS[0], FAINT, COLOURS[1]] : COLOURS)],
    axes: [x.axis, y.axis],
    legends: [legend(names, shown, width - AXIS_PX, {fill: 'colour', shape: 'shape'})],
    marks: [
      mark('line', 'roof', place, {stroke: INK, strokeWidth: 1.5}),
      labels('peak', {...place, text: {field: 'text'}}, {align: 'right', dy: -12}),
      labels('named', {...place, text: {field: 'name'}}, {dx: 8, fontSize: 11, fill: MUTED}),
      mark('symbol', 'points', {...place, fill: field('colour', 'series'), shape: field('shape', 'series')},
           {size: points.length > 60 ? 55 : 90, stroke: 'white', strokeWidth: 0.8})],
  });
}

// Rows: row, column, percentage. A cell given twice shows the larger. Options: limit, above which a cell turns orange.
function grid({columns, rows, options: {limit = Infinity}}, width) {
  const [down, across] = [0, 1].map(column => unique(rows.map(row => row[column])));
  const text = value => value > 0 && value < 0.01 ? '<.01' : String(Number(value.toPrecision(value < 1 ? 2 : 3)));
  const largest = new Map();
  rows.forEach(([name, column, value], row) => {
    if (value === null) return;
    const cell = {x: across.indexOf(column), y: down.indexOf(name), value, row, text: text(value)};
    const key = cell.y * across.length + cell.x;
    if (!(largest.get(key)?.value >= value)) largest.set(key, cell);
  });
  const nameWidth = Math.min(widthOf(down), width * (across.length > 6 ? 0.25 : 0.55));
  const cellWidth = (width - nameWidth) / across.length;
  const words = across.map(name => name.split('_'));
  const upright = widthOf(words.flat()) > cellWidth;
  const lines = greatest(words.map(list => list.length));
  const headings = words.map(list => upright ? list.join(' ') : [...Array(lines - list.length).fill(''), ...list]);
  const middle = {x: field('x', 'x', {band: 0.5}), y: field('y', 'y', {band: 0.5})};
  const named = offset => ({labels: {update: {text: {signal: `names[datum.value + ${offset}]`}}}});
  return specification({
    width, height: 24 * down.length, names: [...down, ...headings],
    data: {cells: [...largest.values()]},
    scales: [{name: 'x', type: 'band', domain: indices(across), range: 'width', paddingInner: 0.04},
             {name: 'y', type: 'band', domain: indices(down), range: 'height', paddingInner: 0.08},
             {name: 'shade', type: 'sqrt', domain: [0, 100], range: ['#f4f7f9', '#56b4e9'], clamp: true}],
    axes: [{scale: 'y', orient: 'left', labelLimit: nameWidth, labelColor: INK, labelOverlap: false, encode: named(0)},
           {scale: 'x', orient: 'top', title: columns[2], labelColor: INK, labelOverlap: false,
            encode: named(down.length),
            ...upright ? {labelAngle: -90, labelAlign: 'left', labelBaseline: 'middle'} :
                         {labelPadding: 14 * lines - 8}}],
    marks: [
      mark('rect', 'cells', {
        x: field('x', 'x'), y: field('y', 'y'), width: {scale: 'x', band: 1}, height: {scale: 'y', band: 1},
        fill: [{test: `datum.value > ${Math.min(limit, 1e9)}`, value: '#f0a070'}, field('shade', 'value')]}),
      labels('cells', {...middle, text: {field: 'text'}}, {align: 'center', fontSize: cellWidth < 34 ? 9 : 12})],
  });
}

const CHARTS = {curves, bars, scatter, grid};
