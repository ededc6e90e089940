import { isObject } from '../base/json.ts';

/** The API server answered, and the answer was no. */
export class ApiError extends Error {
  readonly code = 'ERR_API';
  readonly status: number;
  /** The `Status` object of the reply, when there was one. */
  readonly details: Status;

  constructor(status: number, body: unknown) {
    const details: Status = isObject(body) ? body : {};
    super(typeof details.message === 'string' ? details.message : `the API server answered ${status}`);
    this.status = status;
    this.details = details;
  }

  /** Whether RBAC refused. Admission and terminating namespaces answer 403 too. */
  get deniedByRbac(): boolean {
    return this.status === 403 && / cannot \w+ (resource|path) /.test(this.message);
  }
}

interface Status {
  kind?: string;
  reason?: string;
  message?: string;
  metadata?: { continue?: string };
  details?: { name?: string; kind?: string; causes?: { reason?: string }[] };
}

/** No connection could be made, so the request was never sent. */
export class UnreachableError extends Error {
  readonly code = 'ERR_UNREACHABLE';
}

export class DeadlineError extends Error {
  readonly code = 'ERR_DEADLINE';
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Whether the API server itself said that this object does not exist. A gateway's 404 or an unknown kind is not that. */
export function isNotFound(error: unknown): boolean {
  return hasStatus(error, 404) && error.details.details?.name !== undefined;
}

export function isNamespaceTerminating(error: unknown): boolean {
  return hasStatus(error, 403) && !!error.details.details?.causes?.some((c) => c.reason === 'NamespaceTerminating');
}
