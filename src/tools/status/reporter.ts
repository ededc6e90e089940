import type { ReportedObject } from '../../api/schema.ts';
import { ControllerPresence, type Presence, whyUnserved } from '../../controller/presence.ts';
import type { DescribedKind } from '../../kinds/described.ts';
import type { Client } from '../../kube/client.ts';
import { type Listing, type Report, reportOn } from './report.ts';

/** Makes reports that hold only while the controller that wrote the status still runs, and serves it. */
export class Reporter {
  readonly #presence = new ControllerPresence();
  readonly #warn: (message: string) => void;

  /** `warn` is told when that cannot be known. */
  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  async reportOn(client: Client, kind: DescribedKind, object: ReportedObject): Promise<Report> {
    const presence = await this.#presence.check(client, object.status?.controllerNamespace);
    return this.#qualified(kind, object, presence);
  }

  /** Asks once for each install among the objects. */
  async reportsOn(client: Client, found: Listing['found']): Promise<Report[]> {
    const installs = new Map<string | undefined, Presence>();
    const reports: Report[] = [];
    for (const { kind, objects } of found) {
      for (const object of objects) {
        const home = object.status?.controllerNamespace;
        const presence = installs.get(home) ?? (await this.#presence.check(client, home));
        installs.set(home, presence);
        reports.push(this.#qualified(kind, object, presence));
      }
    }
    return reports;
  }

  #qualified(kind: DescribedKind, object: ReportedObject, presence: Presence): Report {
    const report = reportOn(kind, object);
    if (presence.state === 'hidden') {
      // Before the first report nothing could pass for Ready, and the Lease's namespace is a guess.
      if (object.status?.conditions)
        this.#warn(`cannot tell whether a controller is still running: ${presence.message}`);
      return report;
    }
    const message =
      presence.state === 'running'
        ? whyUnserved(presence.leases, kind.feature, object.metadata.namespace)
        : presence.message;
    return message
      ? { ...report, ready: false, reason: 'NoController', message, since: undefined }
      : report;
  }
}
