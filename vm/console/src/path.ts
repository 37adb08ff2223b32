// Which part of a graph a run has been through, from its timeline.
import type { Entry, Graph, GraphEdge, GraphNode } from "./types";

export interface Path {
  nodes: Map<string, "done" | "failed" | "current">;
  edges: Set<GraphEdge>;
}

interface Trail {
  status: string;
  outcome?: string | null;
  timeline: Entry[];
}

function stateOf(node: GraphNode, trail: Trail, steps: Entry[]): "done" | "failed" | "current" | null {
  if (node.kind === "outcome") return trail.outcome === node.lines[0] ? "done" : null;
  if (node.kind === "failure") return trail.status === "failed" ? "failed" : null;
  if (!node.site) return "done";
  const last = steps.at(-1);
  if (!last) return null;
  const decisions = last.notes?.filter(({ what }) => ["asked", "approved", "rejected"].includes(what)) ?? [];
  const refused = last.outcome === "rejected" || last.outcome === "expired";
  const asking = last.outcome == null && decisions.length > 0 && !last.notes?.some(({ what }) => what === "approved");
  if (node.id.endsWith("_step") && (asking || refused)) return null;
  if (node.kind === "gate" && !asking && !refused && decisions.length > 0) return "done";
  if (last.outcome == null) return "current";
  return last.outcome === "error" || refused ? "failed" : "done";
}

function waysOn(node: GraphNode, trail: Trail, steps: Entry[], edges: GraphEdge[]): GraphEdge[] {
  if (node.kind === "choice") {
    const taken = trail.timeline.filter((each) => each.kind === "decision" && each.at === node.at).map((each) => each.taken);
    const named = edges.filter(({ label }) => taken.includes(label));
    return named.length > 0 ? named : edges.filter(({ label }) => label === "else" && trail.status !== "waiting");
  }
  if (!node.site) return edges;
  return edges.filter(({ label, to }) => {
    const isOwnStep = to === `${node.id}_step`;
    return isOwnStep || steps.some(({ outcome }) => outcome === label || (outcome === "success" && !edges.some((each) => each.label === outcome) && (label === "" || edges.length === 1)));
  });
}

export function pathOf(graph: Graph, flowName: string, trail: Trail): Path {
  const path: Path = { nodes: new Map(), edges: new Set() };
  const nodes = new Map(graph.flows.find(({ name }) => name === flowName)?.nodes.map((each) => [each.id, each]));
  const bySite = new Map<string, Entry[]>();
  for (const entry of trail.timeline) {
    if (entry.kind === "step" && entry.site) bySite.set(entry.site, [...(bySite.get(entry.site)?.slice(-100) ?? []), entry]);
  }
  const pending = [...nodes.values()].slice(0, 1);
  for (const node of pending) {
    const steps = bySite.get(node.site) ?? [];
    path.nodes.set(node.id, stateOf(node, trail, steps) ?? "done");
    for (const edge of waysOn(node, trail, steps, graph.edges.filter(({ from, is_call }) => from === node.id && !is_call))) {
      const next = nodes.get(edge.to);
      if (!next || !stateOf(next, trail, bySite.get(next.site) ?? [])) continue;
      path.edges.add(edge);
      if (!pending.includes(next)) pending.push(next);
    }
  }
  return path;
}
