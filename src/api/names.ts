export const GROUP = 'keyward.dev';
export const VERSION = 'v1alpha1';
export const DEFAULT_NAMESPACE = 'keyward-system';
export const DEFAULT_AGGREGATE = 'keyward-pull-secrets';

export const CONTROLLER_LEASE = 'keyward-controller';

export const ACCOUNTS = {
  controller: 'keyward-controller',
  agent: 'keyward-agent',
  registryAuth: 'keyward-registry-auth',
  encryptionAgent: 'keyward-encryption-agent',
} as const;

export const LABELS = {
  managedBy: 'app.kubernetes.io/managed-by',
  /** What a Secret is to Keyward; one of `SecretRole`. */
  role: 'keyward.dev/role',
} as const;

export const MANAGER = 'keyward';

export type SecretRole = 'aggregate' | 'controller-key' | 'copy' | 'identity' | 'bundle';

export const ANNOTATIONS = {
  /** On a Secret: the object that it was written for, as `Kind/namespace/name`. */
  owner: 'keyward.dev/owner',
  /** Every admission policy of Keyward's refuses a write that carries this with its own name as the value. */
  policyProbe: 'keyward.dev/policy-probe',
} as const;

/** Why an object is not Ready, the most telling first. */
export const REASONS = [
  'BundleLost',
  'NotAllowed',
  'AccessDenied',
  'PolicyMissing',
  'SecretError',
  'InvalidSpec',
  'Conflict',
  'ResolveFailed',
  'StageFailed',
  'WriteFailed',
  'RequestFailed',
  'Progressing',
] as const;

export type Reason = (typeof REASONS)[number];

export const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
export const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
