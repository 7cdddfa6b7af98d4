import { render } from "preact";
import { App } from "./app.tsx";
import { sendEdits } from "./outbox.ts";
import { refresh } from "./state.ts";

render(<App />, document.body);
void refresh();
sendEdits();
