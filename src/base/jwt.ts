import { isObject, type JsonObject, parseJson } from './json.ts';

/** The claims of a JWT, unverified: good for scheduling and for display, never for trust. */
export function unverifiedClaims(token: string): JsonObject | undefined {
  const parts = token.trim().split('.');
  const claims = parts.length === 3 ? parseJson(Buffer.from(parts[1] ?? '', 'base64url').toString()) : undefined;
  return isObject(claims) ? claims : undefined;
}
