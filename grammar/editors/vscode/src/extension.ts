import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;
// Restarts take turns, so that no server is left running without its client.
let restarts: Promise<void> = Promise.resolve();

async function stop(): Promise<void> {
  const old: LanguageClient | undefined = client;
  client = undefined;
  if (old?.isRunning()) await old.dispose();
}

async function start(): Promise<void> {
  const command: string = workspace.getConfiguration("flowvm").get<string>("flowcPath", "flowc");
  try {
    await stop();
    client = new LanguageClient(
      "flowvm",
      "Flow",
      { command, args: ["lsp"] },
      { documentSelector: [{ language: "flowvm", scheme: "file" }] },
    );
    await client.start();
  } catch (problem: unknown) {
    void window.showErrorMessage(
      `Cannot start "${command} lsp". Put flowc on the PATH, or set flowvm.flowcPath. ${String(problem)}`,
    );
  }
}

function restart(): Promise<void> {
  restarts = restarts.then(start);
  return restarts;
}

export function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("flowvm.restartServer", restart),
    workspace.onDidChangeConfiguration((change): void => {
      if (change.affectsConfiguration("flowvm.flowcPath")) void restart();
    }),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return restarts.then(stop);
}
