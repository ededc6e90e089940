import { SingleBar } from 'cli-progress';
import { formatDuration, SECOND } from '../base/time.ts';
import { remark } from './output.ts';

const LINE_INTERVAL = 5 * SECOND;

/** Progress on standard error: a bar on a terminal, and elsewhere a plain line now and then. */
export function newMeter() {
  const bar = process.stderr.isTTY
    ? new SingleBar({
        format: '{bar} {percentage}%  {figures}',
        barCompleteChar: '█',
        barIncompleteChar: '░',
        barsize: 30,
      })
    : undefined;
  const startedAt = performance.now();
  let [shownAt, first, last] = [startedAt, -1, { done: 0, total: 0 }];
  const show = () => {
    shownAt = performance.now();
    const rate = ((last.done - first) * SECOND) / (shownAt - startedAt);
    const figures = `${last.done}/${last.total}, ${Math.round(rate)}/s, ${formatDuration(((last.total - last.done) / rate) * SECOND)} left`;
    if (!bar) return remark(figures);
    if (!bar.isActive) bar.start(last.total, last.done, { figures });
    bar.setTotal(last.total);
    bar.update(last.done, { figures });
  };
  return {
    update(done: number, total: number): void {
      if (first < 0) first = done - 1;
      last = { done, total };
      if (performance.now() - shownAt > (bar ? 100 : LINE_INTERVAL)) show();
    },
    stop(): void {
      if (last.total > 0) show();
      bar?.stop();
    },
  };
}
