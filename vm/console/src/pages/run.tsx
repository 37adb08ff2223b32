// One run, live.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { API, at, follow, get, post } from "../api";
import { FlowGraph } from "../graph";
import { go, useEvery, useLoad, useRole, useVisitKey } from "../hooks";
import { pathOf } from "../path";
import type { Graph, Run, Story, Wait } from "../types";
import { Badge, duration, Empty, Facts, Fold, Form, Heading, Input, Loaded, RunLink, Section, Time, Value, visible } from "../ui";
import { ProposeMemory } from "./candidates";
import { Timeline } from "./timeline";

interface Report {
  verified: boolean;
  events: number;
  signer: string;
  proven: string[];
  not_proven: string[];
  problems: { message: string }[];
}

function isOpen({ status }: Run): boolean {
  return status === "running" || status === "waiting";
}

function Verdict({ story }: { story: Story }): VNode {
  const report = useLoad(`${story.run} ${story.status} ${story.erased}`, () => post<Report>(at`/runs/${story.run}/verify`));
  const list = (texts: string[]): VNode => <ul>{texts.map((each) => <li>{visible(each)}</li>)}</ul>;
  return (
    <Loaded from={report}>
      {({ verified, events, signer, proven, not_proven, problems }) => (
        <>
          <p><Badge word={verified ? "verified" : "damaged"} /> {events} events, signed by the key <code>{signer}</code></p>
          {!verified && list(problems.map(({ message }) => message))}
          <Fold title="What that proves">{list(proven)}<h3>And what it does not</h3>{list(not_proven)}</Fold>
        </>
      )}
    </Loaded>
  );
}

function Waiting({ wait }: { wait: Wait }): VNode {
  const forPerson = wait.kind === "approval" || wait.kind === "in_doubt";
  return (
    <p class="notice warn">
      Waits: {wait.kind.replace("_", " ")} at {wait.site ?? wait.at}. {visible(wait.why ?? "")} {wait.due && <>Until <Time of={wait.due} />. </>}
      {forPerson && <a href={at`#/approvals/${wait.id}`}>Open it</a>}
    </p>
  );
}

function Actions({ story, reload }: { story: Story; reload: () => void }): VNode {
  const { run, status } = story;
  const isOperator = useRole("operator");
  const isWhole = !isOpen(story) && !story.erased && !story.parent;
  const visit = useVisitKey();
  const rerun = (): Promise<void> => post<Run>(at`/runs/${run}/rerun`, {}, { "Idempotency-Key": visit }).then((next) => go(at`/runs/${next.run}`));
  const erase = (reason: string): Promise<void> => post("/erasures", { runs: [run], reason }).then(reload);
  return (
    <Section title="Actions">
      {useRole("viewer") && <p><a href={API + at`/runs/${run}/pack`} download={`${run}.flowp`}>Export a signed pack</a></p>}
      {isOpen(story) && (
        <Fold title="Cancel">
          <Form buttons={["Cancel this run"]} onSend={(given) => post(at`/runs/${run}/cancel`, { reason: given("reason") || null }).then(reload)}>
            <Input label="Why" name="reason" hint="Its finished writes are undone where they have an undo." />
          </Form>
        </Fold>
      )}
      {isWhole && <Form buttons={["Rerun"]} onSend={rerun} />}
      {isWhole && isOperator && (
        <>
          {status !== "cancelled" && (status !== "completed" || JSON.stringify(story.timeline).includes('"patches":[{')) && (
            <Form buttons={["Diagnose"]} onSend={() => post(at`/repairs/${run}/diagnose`).then(() => go(at`/review/repairs/${run}`))} />
          )}
          {status === "completed" && <Fold title="Propose a memory"><ProposeMemory story={story} /></Fold>}
          <Fold title="Erase">
            <Form buttons={["Erase for good"]} onSend={(given) => erase(given("reason"))} deliberate>
              <Input label="Why" name="reason" required hint="Its values, records and screenshots go. The chain and this reason stay." />
            </Form>
          </Fold>
        </>
      )}
    </Section>
  );
}

function Summary({ story }: { story: Story }): VNode {
  return (
    <Section title="Summary">
      <Facts of={[
        ["Run", <code>{story.run}</code>],
        ["Parent", story.parent && <RunLink run={story.parent} />],
        ["Rerun of", story.rerun_of && <RunLink run={story.rerun_of} />],
        ["Started", <><Time of={story.started} /> by {story.requested_by ?? "someone"}</>],
        ["Took", duration(story.duration_ms)],
        ["Bundle", <code>{story.fingerprint.slice(0, 12)}</code>],
        ["Models", story.usage.model_calls > 0 && `${story.usage.model_calls} calls, ${story.usage.tokens} tokens`],
        ["Input", !story.erased && <Value of={story.input} />],
        ["Outcome", story.outcome],
        ["Output", story.output != null && <Value of={story.output} />],
      ]} />
    </Section>
  );
}

function Picture({ story, onSelect }: { story: Story; onSelect: (site: string) => void }): VNode {
  const graph = useLoad(story.run, () => get<Graph>(at`/runs/${story.run}/graph`));
  const path = useMemo(() => graph.value && pathOf(graph.value, story.flow, story), [graph.value, story]);
  return <Loaded from={graph}>{(value) => <FlowGraph graph={value} flow={story.flow} path={path} onSelect={({ site }) => onSelect(site)} />}</Loaded>;
}

export function RunPage({ id }: { id: string }): VNode {
  const timing = useRef({ began: 0, ended: 0 }).current;
  const loading = useLoad(id, () => {
    timing.began = performance.now();
    return get<Story>(at`/runs/${id}/timeline`).finally(() => (timing.ended = performance.now()));
  });
  const [selected, setSelected] = useState<string>();
  const live = loading.value !== undefined && isOpen(loading.value);
  const mayVerify = useRole("viewer");
  useEffect(() => {
    if (!live) return undefined;
    let timer: number | undefined;
    // A long timeline is fetched less often, so that it takes a fifth of the time at most.
    const reloadWhenRested = (): void => {
      const { began, ended } = timing;
      const isRested = ended >= began && performance.now() - ended > 4 * (ended - began);
      timer = isRested ? undefined : setTimeout(reloadWhenRested, 200);
      if (isRested) loading.reload();
    };
    const stop = follow(id, () => (timer ??= setTimeout(reloadWhenRested, 200)));
    return (): void => (stop(), clearTimeout(timer));
  }, [id, live]);
  useEvery(live ? 15_000 : null, loading.reload);
  useEffect(() => document.querySelector(".timeline .marked")?.scrollIntoView({ block: "nearest" }), [selected]);
  return (
    <Loaded from={loading}>
      {(story) => (
        <>
          <Heading title={story.flow}><span role="status"><Badge word={story.status} /></span></Heading>
          {story.error && <p class="notice bad"><strong>{story.error.code}</strong> {story.error.at && `at ${story.error.at}`}: {visible(story.error.message)}</p>}
          {story.erased && <p class="notice">This run's values were erased. What it did is still on record.</p>}
          {story.waiting.slice(0, 5).map((wait) => <Waiting wait={wait} />)}
          <div class="split">
            <div>
              <Section title="Graph"><Picture story={story} onSelect={setSelected} /></Section>
              <Section title="Timeline">
                {story.timeline.length > 0 ? <Timeline entries={story.timeline} run={id} selected={selected} /> : <Empty>This run took no step.</Empty>}
              </Section>
            </div>
            <div>
              <Summary story={story} />
              {mayVerify && <Section title="Ledger"><Verdict story={story} /></Section>}
              <Actions story={story} reload={loading.reload} />
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}
