import type { Manifest } from '../base/resource.ts';
import type { Settings } from './declaration.ts';
import { installLabels } from './labels.ts';

const METRICS_PORT = 8080;

const LOCKED_DOWN = { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } };

export interface Mount {
  name: string;
  mountPath: string;
  readOnly?: boolean;
  /** The volume's source, such as `{ hostPath: … }`. */
  from: object;
}

export interface PodOptions {
  /** Also the name of the workload. */
  account: string;
  args: string[];
  /** The memory request, from the benchmarks. */
  memory: string;
  mounts?: Mount[];
  /** Merged into the pod's spec and into its one container. */
  pod?: object;
  container?: object;
}

export const componentOf = (account: string) => account.replace(/^keyward-/, '');

export function hostFolder(name: string, path: string): Mount {
  return { name, mountPath: path, from: { hostPath: { path, type: 'DirectoryOrCreate' } } };
}

/** A Deployment that meets the `restricted` Pod Security level and serves metrics and probes. */
export function deployment(settings: Settings, replicas: number, options: PodOptions & { ports?: object[] }): Manifest {
  const probe = (path: string) => ({ httpGet: { path, port: 'metrics' }, timeoutSeconds: 5 });
  const labelSelector = { matchLabels: installLabels(componentOf(options.account)) };
  return workload(
    'Deployment',
    settings,
    { replicas },
    {
      ...options,
      args: [...options.args, `--metrics-address=:${METRICS_PORT}`],
      pod: {
        securityContext: {
          runAsNonRoot: true,
          runAsUser: 65532,
          runAsGroup: 65532,
          seccompProfile: { type: 'RuntimeDefault' },
        },
        topologySpreadConstraints: [
          { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway', labelSelector },
        ],
      },
      container: {
        ports: [{ name: 'metrics', containerPort: METRICS_PORT }, ...(options.ports ?? [])],
        livenessProbe: probe('/healthz'),
        readinessProbe: probe('/readyz'),
        securityContext: LOCKED_DOWN,
      },
    },
  );
}

/** A DaemonSet that knows its node's name. It runs as root, who owns the host's files, but with no capability. */
export function daemonSet(settings: Settings, options: PodOptions): Manifest {
  return workload(
    'DaemonSet',
    settings,
    {},
    {
      ...options,
      pod: {
        nodeSelector: { 'kubernetes.io/os': 'linux' },
        tolerations: [{ operator: 'Exists' }],
        // Under SELinux, an ordinary container may not write to a host path, and kubelet does not relabel one.
        securityContext: { runAsUser: 0, seLinuxOptions: { type: 'spc_t' } },
        ...options.pod,
      },
      container: {
        env: Object.entries({ NODE_NAME: 'spec.nodeName', HOST_IP: 'status.hostIP' }).map(([name, fieldPath]) => ({
          name,
          valueFrom: { fieldRef: { fieldPath } },
        })),
        securityContext: { ...LOCKED_DOWN, seccompProfile: { type: 'RuntimeDefault' } },
        ...options.container,
      },
    },
  );
}

/** Kubelet expands `$(NAME)` in arguments and turns `$$` into `$`; this keeps a user's text as it was typed. */
export const verbatim = (argument: string) => argument.replaceAll('$', '$$$$');

function workload(kind: string, settings: Settings, spec: object, options: PodOptions): Manifest {
  const { account, args, memory, mounts, pod, container } = options;
  const labels = installLabels(componentOf(account));
  const main = {
    name: componentOf(account),
    image: settings.image,
    args,
    resources: { requests: { cpu: '10m', memory } },
    volumeMounts: mounts?.map(({ name, mountPath, readOnly }) => ({ name, mountPath, readOnly })),
    ...container,
  };
  const volumes = mounts?.map(({ name, from }) => ({ name, ...from }));
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name: account, namespace: settings.namespace, labels },
    spec: {
      ...spec,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { serviceAccountName: account, ...pod, containers: [main], volumes } },
    },
  };
}
