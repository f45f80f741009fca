// Shows each figure, from its SVG or from Plotly's description, and returns its faults:
// text that overlaps, is cut off or is too small, an axis without a scale, and a squeezed plot.
async ({figures, smallestPoints}) => {
    const SLACK = 0.5;

    // A line of text as a polygon on the screen, which may be rotated. Its box is trimmed to about the letters' height.
    function line(element) {
        const box = element.getBBox();
        const matrix = element.getScreenCTM();
        const top = box.y + 0.12 * box.height;
        const bottom = box.y + 0.92 * box.height;
        const corners = [[box.x, top], [box.x + box.width, top], [box.x + box.width, bottom], [box.x, bottom]];
        return {
            element,
            text: element.textContent,
            corners: corners.map(([x, y]) => new DOMPoint(x, y).matrixTransform(matrix)),
            pixels: parseFloat(getComputedStyle(element).fontSize) * Math.hypot(matrix.a, matrix.b),
        };
    }

    function linesOf(root) {
        const shown = [...root.querySelectorAll("text")].filter(text => text.checkVisibility({opacityProperty: true}));
        const parts = shown.flatMap(text => text.querySelector(".line") ? [...text.querySelectorAll(".line")] : [text]);
        return parts.filter(part => part.textContent.replaceAll("\u200b", "").trim()).map(line);
    }

    // Two rectangles are apart if they are so along a side of either.
    function overlap(a, b) {
        return [a, b].every(shape => [0, 1].every(side => {
            const x = shape[side + 1].x - shape[side].x;
            const y = shape[side + 1].y - shape[side].y;
            const [first, second] = [a, b].map(corners => corners.map(at => (at.x * x + at.y * y) / Math.hypot(x, y)));
            const shared = Math.min(Math.max(...first), Math.max(...second)) - Math.max(Math.min(...first), Math.min(...second));
            return shared > SLACK;
        }));
    }

    function within(corners, box) {
        return corners.every(({x, y}) =>
            x >= box.left - SLACK && x <= box.right + SLACK && y >= box.top - SLACK && y <= box.bottom + SLACK);
    }

    function sides(rectangle) {
        return ["x", "y", "width", "height"].map(name => rectangle[name].baseVal.value);
    }

    // The rectangles that clip an element, such as a plot's area or a scrolling legend.
    function clips(element) {
        const boxes = [];
        for (let parent = element; parent instanceof SVGGraphicsElement; parent = parent.parentNode) {
            const id = parent.getAttribute("clip-path")?.match(/#([^'")]+)/)?.[1];
            const rectangle = id && element.closest("[data-name]").querySelector(`[id="${id}"]`)?.querySelector("rect");
            if (!rectangle) continue;
            const [x, y, width, height] = sides(rectangle);
            const [start, end] = [[x, y], [x + width, y + height]].map(at => new DOMPoint(...at).matrixTransform(parent.getScreenCTM()));
            boxes.push({left: start.x, top: start.y, right: end.x, bottom: end.y});
        }
        return boxes;
    }

    const faults = [];
    for (const {name, drawing, points, notes} of figures) {
        const root = document.body.appendChild(document.createElement("div"));
        root.dataset.name = name;
        if (typeof drawing === "string") {
            root.innerHTML = drawing;
        } else {
            Object.assign(root.style, {width: `${drawing.layout.width}px`, height: `${drawing.layout.height}px`});
            await Plotly.newPlot(root, drawing.data, drawing.layout, {staticPlot: true});
        }
        const frame = root.querySelector("svg").getBoundingClientRect();
        const lines = linesOf(root);
        lines.forEach(({element, text, corners, pixels}, place) => {
            const size = pixels * points / frame.width;
            if (size < smallestPoints - 0.01) faults.push(`${name}: "${text}" has ${size.toFixed(1)} points`);
            if (![frame, ...clips(element)].every(box => within(corners, box))) faults.push(`${name}: "${text}" is cut off`);
            for (const other of lines.slice(0, place)) {
                if (overlap(corners, other.corners)) faults.push(`${name}: "${text}" overlaps "${other.text}"`);
            }
        });
        const plot = root.querySelector(".axesclip[id$=xy] rect");
        const [x, y, width, height] = sides(plot);
        const inside = [[1, 1], [width - 1, 1], [width - 1, height - 1], [1, height - 1]];
        const area = inside.map(([across, down]) => ({x: frame.left + x + across, y: frame.top + y + down}));
        for (const {element, text, corners} of lines) {
            const belongsOutside = element.closest(".legend, .g-gtitle") || notes.includes(text);
            if (belongsOutside && overlap(corners, area)) faults.push(`${name}: "${text}" covers the plot`);
        }
        for (const axis of ["x", "y"]) {
            const ticks = [...root.querySelectorAll(`.${axis}tick text`)].map(tick => tick.textContent);
            if (ticks.length === 1 && /^[−\d.]+$/.test(ticks[0])) faults.push(`${name}: the ${axis} axis has one number`);
        }
        if (width < 100 || height < 20) faults.push(`${name}: the plot is only ${width} by ${height} pixels`);
        // What is out of sight costs the browser nothing.
        root.hidden = true;
    }
    return faults;
}
