export const GROUP = 'keyward.dev';
export const VERSION = 'v1alpha1';
export const DEFAULT_NAMESPACE = 'keyward-system';
export const DEFAULT_AGGREGATE = 'keyward-pull-secrets';

export const CONTROLLER_LEASE = 'keyward-controller';
export const CONTROLLER_KEY_SECRET = 'keyward-controller-key';

/** The name under which a dry run shows that a new Secret would be accepted. It is never stored. */
export const TRIAL_NAME = 'keyward-dry-run';

export const ACCOUNTS = {
  controller: 'keyward-controller',
  agent: 'keyward-agent',
  registryAuth: 'keyward-registry-auth',
  encryptionAgent: 'keyward-encryption-agent',
} as const;

export const LABELS = {
  managedBy: 'app.kubernetes.io/managed-by',
  /** What a Secret is to Keyward, one of `SecretRole`; on an agent's Lease, `agent`. */
  role: 'keyward.dev/role',
  /** On a NodeDelivery or a RevisionReview: the namespace of the install that it is from. */
  install: 'keyward.dev/install',
} as const;

export const FINALIZER = 'keyward.dev/cleanup';

export const MANAGER = 'keyward';

export type SecretRole = 'aggregate' | 'controller-key' | 'copy' | 'identity' | 'bundle' | 'token';

export const ANNOTATIONS = {
  /** On a Secret: the object that it was written for, as `Kind/namespace/name`. */
  owner: 'keyward.dev/owner',
  /**
   * Every admission policy of Keyward's refuses a write that carries this with its own name as the
   * value.
   */
  policyProbe: 'keyward.dev/policy-probe',
  /** On a NodeDelivery: how many milliseconds the nodes queued behind it were expected to take. */
  backlog: 'keyward.dev/backlog',
  /** On a bundle's Secret: the UID of the owner that Keyward gave it, as against any others. */
  ownerUid: 'keyward.dev/owner-uid',
  /** On a Custom bundle's Secret: the item whose derived Secrets may not have followed yet. */
  rotating: `${GROUP}/rotating`,
  /** On a namespace: "true" keeps selectors from choosing it. */
  exclude: 'keyward.dev/exclude',
  /** On a copy: which of its entries came from which source. */
  origins: 'keyward.dev/origins',
  /**
   * On a copy: the `namespace/name` that it was written to. A clone of it elsewhere is not
   * Keyward's.
   */
  location: 'keyward.dev/location',
  /** On a copy that the controller took over: whose it was, and of which source. */
  adoptedFrom: 'keyward.dev/adopted-from',
  /** On a copy that was taken over: the labels, annotations and owners that it lost then. */
  removedMarks: 'keyward.dev/removed-marks',
  /** On a copy: where its content has been, from the first source on. */
  via: 'keyward.dev/via',
  /** On a copy: the keys of the labels and annotations that its object's spec put there. */
  marks: 'keyward.dev/marks',
  /** On a copy that a template made: the values that were blank, as `source.key` with commas. */
  blanks: `${GROUP}/blank-values`,
  /** On a copy whose object restarts workloads: a keyed digest of the content that was written. */
  revision: 'keyward.dev/revision',
  /**
   * On a copy: its workloads have yet to be restarted. On their pod templates, this is followed by
   * a digest of the object's name.
   */
  restart: 'keyward.dev/restart',
  /** On a workload or its pod template, from its team: whether a RestartPolicy is to cover it. */
  restartOnChange: 'keyward.dev/restart-on-change',
  /** On a workload that a RestartPolicy covers: the revisions of the sources that its pods have. */
  startedWith: 'keyward.dev/started-with',
  /** On a Secret, from an admission policy: its resourceVersion before its data last changed. */
  stamp: 'keyward.dev/data-changed-after',
  /** On a workload that was restarted and is not available again: since when, and for what. */
  rolling: 'keyward.dev/rolling',
  /** On an object: values of status.held[].approval, with commas between them, let those go. */
  approve: 'keyward.dev/approve',
  /** On an object whose withdrawals are held: how many had gone, of how many that were served. */
  held: 'keyward.dev/held',
  /**
   * On an object: where it may have left something, so that it can clear up after its spec has
   * changed.
   */
  placements: 'keyward.dev/placements',
  /** On a RegistryToken of version 0.2, in place of that: its Secrets, with commas between them. */
  secrets: 'keyward.dev/secrets',
  /** On its Secret: what the token was fetched for, and when it runs out. */
  issued: 'keyward.dev/issued',
} as const;

/** Why an object is not Ready, the most telling first. */
export const REASONS = [
  'Suspended',
  'BundleLost',
  'WithdrawalHeld',
  'ContentHeld',
  'RolloutHalted',
  'InternalError',
  'NotAllowed',
  'AccessDenied',
  'PolicyMissing',
  'SecretError',
  'InvalidSpec',
  'Conflict',
  'ExchangeFailed',
  'ResolveFailed',
  'StageFailed',
  'WriteFailed',
  'RequestFailed',
  'AgentSilent',
  'RollingOut',
  'Progressing',
] as const;

export type Reason = (typeof REASONS)[number];

export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
export const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

export const isNamespaceName = (text: unknown): text is string =>
  typeof text === 'string' && text.length <= 63 && DNS_LABEL.test(text);
export const isObjectName = (text: unknown): text is string =>
  typeof text === 'string' && text.length <= 253 && DNS_SUBDOMAIN.test(text);
