// What the server answers, as far as the pages use it.
import type { Json } from "./api";

export interface Page<T> {
  items: T[];
  next: string | null;
}

export interface Me {
  name: string;
  roles: string[];
  workspace: string;
}

export interface Failure {
  code: string;
  message: string;
  at?: string;
}

export interface Target {
  role: string;
  name: string;
  selector: string;
}

export interface Minutes {
  site?: string;
  affirmative: number;
  members: { name: string; affirms: boolean; vote: Json; error: Failure | null }[];
}

export interface Wait {
  id: string;
  kind: string;
  run: string;
  flow: string;
  site: string | null;
  at: string;
  action?: string;
  arguments: Record<string, Json>;
  requested_by: string;
  since: string;
  due: string | null;
  why?: string;
  message?: string | null;
  by?: string[];
  count?: number;
  approved_by?: string[];
  undo?: { action: string; arguments: Json } | null;
  answer_type?: string;
  result_type?: string;
  key?: string;
  preview?: { url: string; target: Target; form: { role: string; name: string; value: Json }[] };
  may_decide?: boolean;
  untrusted?: Record<string, string[]>;
  boardrooms?: Minutes[];
}

export interface RunRow {
  run: string;
  flow: string;
  status: string;
  outcome: string | null;
  error_code: string | null;
  relation: string | null;
  quarantine: string | null;
  started: string;
  duration_ms: number | null;
}

export interface Note {
  what: string;
  id?: string;
  by?: string;
  reason?: string | null;
  message?: Json;
  why?: string;
  key?: string;
  error?: Failure;
  status?: number;
  model_answered?: string;
  input_tokens?: number;
  output_tokens?: number;
  duration_ms?: number | null;
  moves?: { kind: string; screenshot?: string; target?: Target }[];
  patches?: { target: string; name: string }[];
}

export interface Entry {
  kind: string;
  number?: number;
  pass?: number[];
  site?: string;
  action?: string;
  at?: string;
  source?: string;
  outcome?: string | null;
  taken?: string;
  length?: string;
  by?: string;
  reason?: string | null;
  error?: Partial<Failure>;
  duration_ms?: number | null;
  notes?: Note[];
  calls?: Entry[];
  /** A large child has its timeline only on its own page. */
  child?: { run: string; timeline?: Entry[] };
  contract?: string;
  met?: boolean;
  promises?: { promise: string; by: string; applies: boolean; evidence: { site: string; event: number } | null }[];
}

export interface Run {
  run: string;
  flow: string;
  status: string;
  outcome: string | null;
  output: Json;
  error: Failure | null;
  erased: boolean;
  waiting: Wait[];
}

/** A run with one page of its timeline. */
export interface Story extends Run {
  input: Json;
  parent: string | null;
  rerun_of: string | null;
  requested_by: string | null;
  started: string;
  duration_ms: number | null;
  fingerprint: string;
  usage: { model_calls: number; tokens: number };
  waits: number;
  events_under: number;
  may_have_patches: boolean;
  counts: { all: number; open: number; failed: number; matching: number };
  page: number;
  pages: number;
  trail: Entry[];
  timeline: Entry[];
}

export interface GraphNode {
  id: string;
  kind: string;
  lines: string[];
  site: string;
  at: string;
}

export interface GraphEdge {
  from: string;
  to: string;
  label: string;
  is_call: boolean;
}

export interface Graph {
  flows: { id: string; name: string; title: string; nodes: GraphNode[] }[];
  edges: GraphEdge[];
}

export interface Diff {
  same: boolean;
  widens: boolean;
  changes: { effect: string; subject: string; message: string }[];
}

export interface Manifest {
  flows: {
    name: string;
    entry: boolean;
    max_model_calls: number;
    max_writes: number;
    writes: string[];
    connections: string[];
    models: string[];
    steps: { site: string; calls: string; approve: { by: string[]; count: number } | null }[];
  }[];
  actions: { name: string; effect: string; via: string; unattended: boolean; settings: Json }[];
}

export interface Schema {
  type?: string | string[];
  enum?: Json[];
  anyOf?: Schema[];
  format?: string;
  description?: string;
  default?: Json;
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Startable {
  name: string;
  version: number;
  flow: string;
  doc: string;
  parameters: string[];
  input: Schema;
}

export interface Version {
  name: string;
  version: number;
  fingerprint: string;
  by: string;
  time: string;
}

export interface SourceFile {
  path: string;
  text: string;
}

export interface Act {
  by: string;
  time: string;
  reason?: string;
}
