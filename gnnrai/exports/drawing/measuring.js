// The boxes of SVG elements, from which plotly.js works out margins, legends and the places of titles.
// `LETTER_WIDTHS` holds the width of each common letter, in ems.

const ASCENT = 0.905;
const DESCENT = 0.212;
const UNKNOWN_LETTER_WIDTH = 1;
const BOLD_STRETCH = 1.1;
const ANCHOR_SHARES = {start: 0, middle: 0.5, end: 1};

function inherited(element, name) {
    if (!element) return "";
    return element.style.getPropertyValue(name) || element.getAttribute(name) || inherited(element.parentNode, name);
}

function fontSize(element) {
    if (!element) return 16;
    const size = element.style.fontSize || "100%";
    return size.endsWith("%") ? (parseFloat(size) / 100) * fontSize(element.parentNode) : parseFloat(size);
}

function length(element, name) {
    const text = element.getAttribute(name) ?? "0";
    return parseFloat(text) * (text.endsWith("em") ? fontSize(element) : 1);
}

function textWidth(node) {
    if (node instanceof Element) return node.childNodes.reduce((sum, child) => sum + textWidth(child), 0);
    const stretch = inherited(node.parentNode, "font-weight") === "bold" ? BOLD_STRETCH : 1;
    const ems = [...node.data].reduce((sum, letter) => sum + (LETTER_WIDTHS[letter] ?? UNKNOWN_LETTER_WIDTH), 0);
    return ems * stretch * fontSize(node.parentNode);
}

const corners = (x, y, width, height) => [[x, y], [x + width, y], [x, y + height], [x + width, y + height]];

function textCorners(text) {
    const lines = text.querySelectorAll("tspan.line");
    return (lines.length ? lines : [text]).filter(line => line.textContent).flatMap(line => {
        const width = textWidth(line);
        const size = fontSize(line);
        const left = length(line, "x") - width * ANCHOR_SHARES[inherited(line, "text-anchor") || "start"];
        const ascent = Math.round(ASCENT * size);
        return corners(left, length(line, "y") + length(line, "dy") - ascent, width, ascent + Math.round(DESCENT * size));
    });
}

// The ends of a path's steps. The bulge of a curve is left out, since no layout depends on it.
function pathCorners(path) {
    let [x, y] = [0, 0];
    const steps = (path.getAttribute("d") ?? "").matchAll(/([MLHVACQST])([^MLHVACQSTZ]+)/gi);
    return [...steps].map(([, command, text]) => {
        const numbers = text.match(/-?\d*\.?\d+(e-?\d+)?/g).map(Number);
        const isRelative = command === command.toLowerCase();
        if (!/v/i.test(command)) x = numbers.at(/h/i.test(command) ? -1 : -2) + (isRelative ? x : 0);
        if (!/h/i.test(command)) y = numbers.at(-1) + (isRelative ? y : 0);
        return [x, y];
    });
}

function moved([x, y], kind, numbers) {
    if (kind === "translate") return [x + numbers[0], y + (numbers[1] ?? 0)];
    if (kind === "scale") return [x * numbers[0], y * (numbers[1] ?? numbers[0])];
    const [degrees, centreX = 0, centreY = 0] = numbers;
    const [cos, sin] = [Math.cos, Math.sin].map(wave => wave((degrees * Math.PI) / 180));
    return [centreX + cos * (x - centreX) - sin * (y - centreY), centreY + sin * (x - centreX) + cos * (y - centreY)];
}

function transformed(points, element) {
    const steps = (element.getAttribute("transform") ?? "").matchAll(/(translate|scale|rotate)\(([^)]*)\)/g);
    for (const [, kind, text] of [...steps].reverse()) {
        const numbers = text.trim().split(/[\s,]+/).map(Number);
        points = points.map(point => moved(point, kind, numbers));
    }
    return points;
}

// Points whose bounds are the element's, before its own transform.
function outline(element) {
    if (element.style.display === "none") return [];
    if (element.tagName === "text") return textCorners(element);
    if (element.tagName === "path") return pathCorners(element);
    if (element.tagName === "rect") return corners(...["x", "y", "width", "height"].map(name => length(element, name)));
    return element.children.flatMap(child => transformed(outline(child), child));
}

function bounds(points) {
    if (!points.length) points = [[0, 0]];
    const extreme = (pick, axis) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]);
    const [left, top] = [extreme(Math.min, 0), extreme(Math.min, 1)];
    const [right, bottom] = [extreme(Math.max, 0), extreme(Math.max, 1)];
    return {x: left, y: top, left, top, right, bottom, width: right - left, height: bottom - top};
}

Object.assign(Element.prototype, {
    getComputedTextLength() { return textWidth(this); },
    getBBox() { return bounds(outline(this)); },
    getBoundingClientRect() {
        if (this.namespaceURI === HTML) return bounds([]);
        let points = outline(this);
        for (let element = this; element; element = element.parentNode) points = transformed(points, element);
        return bounds(points);
    },
});
