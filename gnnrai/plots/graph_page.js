// Shows `graph` with vis-network, in the layout of `ring.py`: names beside their nodes, and edges along given paths.
const holder = document.getElementById("graph");
const dark = matchMedia("(prefers-color-scheme: dark)");
let stretch = 1;

function drawNode(node, {ctx, x, y, state}) {
    const ink = dark.matches ? "#E6EAEE" : "#1F2933";
    return {
        nodeDimensions: {width: 2 * graph.nameGap, height: 2 * node.size},
        drawNode() {
            ctx.beginPath();
            ctx.arc(x, y, state.hover ? node.size + 2 : node.size, 0, 2 * Math.PI);
            ctx.fillStyle = node.color;
            ctx.fill();
        },
        drawExternalLabel() {
            const lines = node.label.split("\n");
            const [across, align] = {left: [-1, "right"], right: [1, "left"], top: [0, "center"]}[node.side];
            const middle = node.side === "top" ? y - graph.nameGap - (graph.line * lines.length) / 2 : y;
            Object.assign(ctx, {font: graph.font, fillStyle: ink, textAlign: align, textBaseline: "middle"});
            lines.forEach((text, line) => {
                ctx.fillText(text, x + across * graph.nameGap, middle + graph.line * (line - (lines.length - 1) / 2));
            });
        },
    };
}

const nodes = graph.nodes.map(node => ({...node, shape: "custom", ctxRenderer: place => drawNode(node, place)}));
const network = new vis.Network(holder, {nodes, edges: graph.edges}, graph.options);

// An edge's points. They follow its ends when those are dragged.
function pathOf(edge, shape) {
    const points = edge.path.map(([x, y]) => ({x: stretch * x, y}));
    return points.map((point, step) => {
        const share = step / (points.length - 1);
        const moved = axis =>
            (1 - share) * (shape.from[axis] - points[0][axis]) + share * (shape.to[axis] - points.at(-1)[axis]);
        return {x: point.x + moved("x"), y: point.y + moved("y")};
    });
}

// Vis-network has no option for an edge's path, so the three methods that know its shape are replaced.
for (const edge of graph.edges) {
    const shape = network.body.edges[edge.id].edgeType;
    shape._line = ctx => {
        ctx.beginPath();
        for (const {x, y} of pathOf(edge, shape)) ctx.lineTo(x, y);
        ctx.stroke();
    };
    shape.getPoint = () => pathOf(edge, shape)[edge.labelStep];
    shape.getDistanceToEdge = (fromX, fromY, toX, toY, x, y) => {
        const path = pathOf(edge, shape);
        const toPiece = (end, step) => shape._getDistanceToLine(path[step].x, path[step].y, end.x, end.y, x, y);
        return Math.min(...path.slice(1).map(toPiece));
    };
}

function fit() {
    if (!holder.clientWidth) return;
    const halfWidth = Math.min(holder.clientWidth / 2 - graph.margin, 0.75 * graph.height);
    stretch = Math.max(1, halfWidth / graph.halfWidth);
    for (const node of graph.nodes) network.moveNode(node.id, stretch * node.x, node.y);
    const scale = Math.min(1, holder.clientWidth / (2 * (graph.halfWidth + graph.margin)));
    network.moveTo({position: {x: 0, y: graph.height / 2}, scale});
}

network.on("resize", () => setTimeout(fit));
network.once("afterDrawing", fit);
network.on("click", ({nodes: [node]}) => node && parent.postMessage({clickedNode: node}, "*"));
network.on("hoverNode", () => (holder.style.cursor = "pointer"));
network.on("blurNode", () => (holder.style.cursor = ""));
dark.onchange = () => network.redraw();
fit();
