// Starting runs: one from a form, or many from a table.
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { at, parseJson, post, toJson, withQuery, type Json, type Query } from "../api";
import { go, useLoad, useVisitKey } from "../hooks";
import type { Failure, Run, Schema, Startable } from "../types";
import { Badge, Choice, Field, Fold, Form, Input, Loaded, RunLink, Section, Table, Value, visible, type Given } from "../ui";

interface Leaf {
  path: string[];
  schema: Schema;
  required: boolean;
}

function present(schema: Schema): Schema {
  const type = Array.isArray(schema.type) ? schema.type.find((each) => each !== "null") : schema.type;
  return { ...schema, type, ...schema.anyOf?.find((each) => each.type !== "null") };
}

/** A record that must be given becomes its fields. */
function leavesOf(record: Schema, path: string[], order = Object.keys(record.properties ?? {})): Leaf[] {
  return order.flatMap((name) => {
    const schema = present(record.properties?.[name] ?? {});
    const required = record.required?.includes(name) ?? false;
    return schema.properties && required ? leavesOf(schema, [...path, name]) : [{ path: [...path, name], schema, required }];
  });
}

function Parameter({ path, schema, required }: Leaf): VNode {
  const name = path.join(".");
  const label = required ? name : `${name} (optional)`;
  const isJson = !["string", "integer", "number"].includes(String(schema.type));
  const options = schema.type === "boolean" ? ["true", "false"] : schema.enum?.filter((each) => each !== null).map(String);
  const hint = [schema.description, schema.format, isJson && !options && "As JSON.", schema.default != null && `By default ${toJson(schema.default)}.`];
  const common = { label, name, hint: hint.filter(Boolean).join(" ") };
  const isProse = schema.type === "string" && !schema.format;
  return options ? <Choice {...common} options={["", ...options]} blank="—" /> : <Input {...common} rows={isJson ? 3 : isProse ? 2 : undefined} />;
}

/** What does not parse is sent as text, and the server says what is wrong with it. */
function inputOf(leaves: Leaf[], given: Given): Json {
  const input: Record<string, Json> = {};
  for (const { path, schema } of leaves) {
    const text = given(path.join("."));
    const holder = path.slice(0, -1).reduce((record, name) => (record[name] ??= {}) as Record<string, Json>, input);
    const name = path.at(-1) ?? "";
    if (text === "") continue;
    try {
      holder[name] = schema.type === "string" ? text : parseJson(text);
    } catch {
      holder[name] = text;
    }
  }
  return input;
}

function routeOf({ name, version, flow }: Startable, what: string, query: Query = {}): string {
  return withQuery(at`/flows/${`${name}@${version}`}/${what}`, { flow, ...query });
}

function StartForm({ flow }: { flow: Startable }): VNode {
  const leaves = leavesOf(flow.input, [], flow.parameters);
  const visit = useVisitKey();
  const sent = useMemo<string[]>(() => [], []);
  const start = async (given: Given): Promise<void> => {
    const input = inputOf(leaves, given);
    if (!sent.includes(toJson(input))) sent.push(toJson(input));
    const { run } = await post<Run>(routeOf(flow, "runs"), input, { "Idempotency-Key": `${visit}-${sent.indexOf(toJson(input))}` });
    go(at`/runs/${run}`);
  };
  return <Form buttons={["Start run"]} onSend={start}>{leaves.map((each) => <Parameter {...each} />)}</Form>;
}

interface Batch {
  records: number;
  ready: number;
  earlier?: number;
  error?: Failure | null;
  mapping: { column: string; parameter: string | null }[];
  rows: { row: number; ready?: boolean; status?: string; run?: string | null; input?: Json; error?: Failure | null; problems: { column: string | null; message: string }[] }[];
}

function Rows({ of }: { of: Batch }): VNode {
  const SHOWN = 200;
  const unmapped = of.mapping.filter(({ parameter }) => !parameter).map(({ column }) => column);
  const refusedFirst = of.rows.length > SHOWN ? of.rows.toSorted((a, b) => b.problems.length - a.problems.length).slice(0, SHOWN) : of.rows;
  const detail = ({ problems, run, input, error }: Batch["rows"][number]): VNode =>
    problems.length > 0 ? <>{problems.map(({ column, message }) => <div>{visible(column ? `${column}: ${message}` : message)}</div>)}</>
    : run ? <RunLink run={run} /> : <Value of={error?.message ?? input} />;
  return (
    <>
      <p role="status">
        {of.ready} of {of.records} rows are ready. {unmapped.length > 0 && `The flow never sees: ${visible(unmapped.join(", "))}. `}
        {Boolean(of.earlier) && `${of.earlier} had a run already, and got no second one. `}
        {of.rows.length > SHOWN && `These are ${SHOWN} of them, refused rows first.`}
      </p>
      <Table headings={["Row", "State", "Details"]} rows={refusedFirst.map((each) => [each.row, <Badge word={each.status ?? (each.ready ? "ready" : "refused")} />, detail(each)])} />
    </>
  );
}

const TABLE_OPTIONS = { date_order: "Date order (dmy, mdy or ymd)", decimal: "Decimal mark", encoding: "Encoding", sheet: "Sheet", time_zone: "Time zone", map: "Columns, as {\"Column\": \"parameter\"}", key: "Name of this batch" };

function Intake({ flow, table }: { flow: Startable; table: File }): VNode {
  const [options, setOptions] = useState<Query>({});
  const [result, setResult] = useState<Batch>();
  const checked = useLoad(toJson(options), () => post<Batch>(routeOf(flow, "batches", { ...options, dry_run: true }), table));
  if (result) return <Rows of={result} />;
  return (
    <>
      <Loaded from={checked}>
        {(batch) => (
          <>
            <Rows of={batch} />
            {batch.ready > 0 && <Form buttons={["Run the ready rows"]} onSend={() => post<Batch>(routeOf(flow, "batches", options), table).then(setResult)} />}
          </>
        )}
      </Loaded>
      <Fold title="How to read it">
        <Form buttons={["Read it again"]} onSend={(given) => void setOptions(Object.fromEntries(Object.keys(TABLE_OPTIONS).map((name) => [name, given(name)])))}>
          {Object.entries(TABLE_OPTIONS).map(([name, label]) => <Input label={label} name={name} initial={String(options[name] ?? "")} />)}
        </Form>
      </Fold>
    </>
  );
}

export function Starting({ flow }: { flow: Startable }): VNode {
  const [table, setTable] = useState<{ file: File; key: number }>();
  const take = (files?: FileList | null): void => setTable(files?.[0] && { file: files[0], key: Date.now() });
  return (
    <div class="split even" onDragOver={(event) => event.preventDefault()} onDrop={(event) => (event.preventDefault(), take(event.dataTransfer?.files))}>
      <Section title={`Start ${flow.flow}, version ${flow.version}`}>
        {flow.doc && <p class="muted">{flow.doc}</p>}
        <StartForm flow={flow} />
      </Section>
      <Section title="Or one run for each row of a table">
        <div class="drop">
          <Field label="Drop a table here, or choose one" hint="CSV, TSV, xlsx or JSON Lines. Nothing runs until you say so.">
            {(id) => <input id={id} type="file" onChange={({ currentTarget }) => take(currentTarget.files)} />}
          </Field>
        </div>
        {table && <Intake key={table.key} flow={flow} table={table.file} />}
      </Section>
    </div>
  );
}
