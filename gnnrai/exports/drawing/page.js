// As much of a browser's page as plotly.js needs to draw SVG: a tree of elements, with selectors and styles.
// `measuring.js` gives the elements their sizes.

const ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"};
// XML has no way to write a control character.
const escaped = text => text.replace(/[&<>"\0-\x1f]/g, sign => ESCAPES[sign] ?? " ");
const hyphenated = name => name.replace(/[A-Z]/g, letter => "-" + letter.toLowerCase());
const ignore = () => {};

class Style {
    declared = new Map();

    setProperty(name, value) {
        if (value === "" || value == null) this.declared.delete(name);
        else this.declared.set(name, String(value));
    }
    removeProperty(name) { this.declared.delete(name); }
    getPropertyValue(name) { return this.declared.get(name) ?? ""; }
    get cssText() { return [...this.declared].map(([name, value]) => `${name}: ${value};`).join(" "); }
    set cssText(text) {
        this.declared.clear();
        for (const [, name, value] of text.matchAll(/([\w-]+)\s*:\s*([^;]+)/g)) this.setProperty(name, value);
    }
}

for (const name of ["display", "visibility", "opacity", "fill", "stroke", "fontFamily", "fontSize", "fontWeight"]) {
    Object.defineProperty(Style.prototype, name, {
        get() { return this.getPropertyValue(hyphenated(name)); },
        set(value) { this.setProperty(hyphenated(name), value); },
    });
}

class Node {
    parentNode = null;
    childNodes = [];

    get ownerDocument() { return document; }
    get parentElement() { return this.parentNode; }
    get children() { return this.childNodes.filter(child => child instanceof Element); }
    get firstChild() { return this.childNodes[0] ?? null; }
    get nextSibling() { return this.parentNode?.childNodes[this.parentNode.childNodes.indexOf(this) + 1] ?? null; }
    get textContent() { return this.childNodes.map(child => child.textContent).join(""); }
    set textContent(text) {
        for (const child of this.childNodes.splice(0)) child.parentNode = null;
        if (text !== "" && text != null) this.appendChild(new Text(text));
    }
    insertBefore(child, next) {
        if (child === next) return child;
        child.remove();
        child.parentNode = this;
        this.childNodes.splice(next ? this.childNodes.indexOf(next) : this.childNodes.length, 0, child);
        return child;
    }
    appendChild(child) { return this.insertBefore(child, null); }
    removeChild(child) {
        this.childNodes.splice(this.childNodes.lastIndexOf(child), 1);
        child.parentNode = null;
        return child;
    }
    remove() { this.parentNode?.removeChild(this); }
    compareDocumentPosition(sibling) {
        const siblings = this.parentNode?.childNodes ?? [];
        const [PRECEDING, FOLLOWING] = [2, 4];
        return siblings.indexOf(sibling) < siblings.indexOf(this) ? PRECEDING : FOLLOWING;
    }
    addEventListener() {}
    removeEventListener() {}
}

class Text extends Node {
    constructor(text) {
        super();
        this.data = String(text);
    }
    get textContent() { return this.data; }
    get outerHTML() { return escaped(this.data); }
    cloneNode() { return new Text(this.data); }
}

class Element extends Node {
    attributeValues = new Map();
    style = new Style();

    constructor(name, namespace) {
        super();
        this.nodeName = this.tagName = name;
        this.namespaceURI = namespace;
    }
    getAttribute(name) { return name === "style" ? this.style.cssText || null : this.attributeValues.get(name) ?? null; }
    hasAttribute(name) { return this.getAttribute(name) !== null; }
    setAttribute(name, value) {
        if (name === "style") this.style.cssText = value;
        else this.attributeValues.set(name, String(value));
    }
    removeAttribute(name) {
        if (name === "style") this.style.cssText = "";
        else this.attributeValues.delete(name);
    }
    setAttributeNS(namespace, name, value) { this.setAttribute(name, value); }
    removeAttributeNS(namespace, name) { this.removeAttribute(name); }
    // Plotly sets only single character references, to read back their text.
    set innerHTML(html) {
        const number = html.match(/^&#(x?\w+);$/)?.[1];
        this.textContent = number ? String.fromCodePoint(Number("0" + number)) : html.replace("&amp;", "&");
    }
    get outerHTML() {
        const names = [...this.attributeValues.keys(), "style"].filter(name => this.hasAttribute(name));
        const attributes = names.map(name => ` ${name}="${escaped(this.getAttribute(name))}"`).join("");
        return `<${this.tagName}${attributes}>${this.childNodes.map(child => child.outerHTML).join("")}</${this.tagName}>`;
    }
    cloneNode() {
        const copy = new Element(this.tagName, this.namespaceURI);
        copy.attributeValues = new Map(this.attributeValues);
        copy.style.declared = new Map(this.style.declared);
        for (const child of this.childNodes) copy.appendChild(child.cloneNode());
        return copy;
    }
    querySelectorAll(selectors) {
        const tests = selectors.split(",").map(selectorTest);
        const found = [];
        const visit = parent => {
            for (const child of parent.children) {
                if (tests.some(test => test(child))) found.push(child);
                visit(child);
            }
        };
        visit(this);
        return found;
    }
    querySelector(selectors) { return this.querySelectorAll(selectors)[0] ?? null; }
    matches(selectors) { return selectors.split(",").some(selector => selectorTest(selector)(this)); }
}

// A function that says whether an element matches one CSS selector.
function selectorTest(selector) {
    const [, earlier, combinator, last] = selector.trim().match(/^(?:(.*?)\s*([ >])\s*)?((?:[^\s>[]|\[.*?\])+)$/);
    const tests = last.match(/:not\(.*?\)|\[.*?\]|[.#:]?[^.#:[]+/g).map(simpleTest);
    if (earlier) {
        const isEarlier = selectorTest(earlier);
        const isInside = ({parentNode}) =>
            parentNode !== null && (isEarlier(parentNode) || (combinator === " " && isInside(parentNode)));
        tests.push(isInside);
    }
    return element => tests.every(test => test(element));
}

function simpleTest(part) {
    const name = part.slice(1);
    if (part === "*") return () => true;
    if (part === ":first-child") return element => element.parentNode?.children[0] === element;
    if (part === ":not([d])") return element => !element.hasAttribute("d");
    if (part[0] === ":") throw new Error(`The selector ${part} is not supported.`);
    if (part[0] === "#") return element => element.getAttribute("id") === name;
    if (part[0] === ".") return element => element.getAttribute("class")?.split(" ").includes(name);
    if (part[0] !== "[") return element => element.tagName === part;
    const [, attribute, comparison = "*=", value = ""] = part.match(/^\[([\w-]+)(?:([*^]?=)["']?(.*?)["']?)?\]$/);
    const holds = {"=": text => text === value, "^=": text => text.startsWith(value), "*=": text => text.includes(value)};
    return element => element.hasAttribute(attribute) && holds[comparison](element.getAttribute(attribute));
}

// Plotly paints a heat map's cells on a canvas, and shows that as an image. Here they stay vector shapes.
class Canvas extends Element {
    static painted = [];
    cellsByColour = new Map();

    getContext() { return this; }
    fillRect(x, y, width, height) {
        const [red, green, blue, opacity] = this.fillStyle.match(/[\d.]+/g);
        if (opacity === "0") return;
        const colour = `rgb(${red},${green},${blue})`;
        const earlier = this.cellsByColour.get(colour) ?? "";
        this.cellsByColour.set(colour, `${earlier}M${x},${y}h${width}v${height}h${-width}z`);
    }
    toDataURL() { return String(Canvas.painted.push(this) - 1); }
}

class Picture extends Element {
    get outerHTML() {
        const {cellsByColour} = Canvas.painted[this.getAttribute("href")];
        // The thin outline closes the seams that PDF viewers show between shapes that only touch.
        const paths = [...cellsByColour].map(([colour, cells]) => `<path d="${cells}" fill="${colour}" stroke="${colour}"/>`);
        const place = `translate(${this.getAttribute("x")},${this.getAttribute("y")})`;
        return `<g transform="${place}" stroke-width="0.3">${paths.join("")}</g>`;
    }
}

const HTML = "http://www.w3.org/1999/xhtml";
const document = new Element("#document", HTML);
Object.assign(document, {
    createElementNS: (namespace, name) => new ({canvas: Canvas, image: Picture}[name] ?? Element)(name, namespace),
    createElement: name => document.createElementNS(HTML, name),
    createTextNode: text => new Text(text),
    getElementById: id => document.querySelector("#" + id),
});
document.documentElement = document.appendChild(document.createElement("html"));
document.head = document.documentElement.appendChild(document.createElement("head"));
document.body = document.documentElement.appendChild(document.createElement("body"));
document.defaultView = globalThis;

Object.assign(globalThis, {
    window: globalThis,
    self: globalThis,
    document,
    Element,
    HTMLElement: Element,
    CSSStyleDeclaration: Style,
    navigator: {userAgent: ""},
    location: {href: ""},
    console: {log: ignore, warn: ignore, error: ignore, trace: ignore},
    addEventListener: ignore,
    removeEventListener: ignore,
    getComputedStyle: element => element.style,
    DOMParser: class {},
    TextDecoder: class {},
    TextEncoder: class {},
    XMLSerializer: class {
        serializeToString(element) { return element.outerHTML; }
    },
});
