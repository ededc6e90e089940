import * as z from 'zod';
import { DURATION } from '../base/time.ts';

export const duration = z.string().regex(DURATION, 'must be a duration such as 90s, 5m or 1h30m');

export const time = (description: string) =>
  z.string().optional().meta({ format: 'date-time', description });
