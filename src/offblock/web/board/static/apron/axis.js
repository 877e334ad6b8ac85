// The time axis that the stands and the vehicles share.

import { html } from "../shared/dom.js";
import { clockAt, markedClockAt, minuteOf } from "../times.js";
import { say } from "../shared/words.js";

const HOUR_MIN = 60;
/** The axis starts on a half hour, so that it seldom moves. Every time zone's hours fall on a quarter. */
const START_STEP_MIN = 30;
const QUARTER_MIN = 15;
const SHOWN_BEFORE_MIN = 10;

export class Axis {
  constructor({ as_of: start, until }) {
    this.first = START_STEP_MIN * Math.floor((minuteOf(start) - SHOWN_BEFORE_MIN) / START_STEP_MIN);
    this.last = this.first + minuteOf(until) - minuteOf(start) + START_STEP_MIN + SHOWN_BEFORE_MIN;
    this.hours = [];
    for (let minute = this.first; minute < this.last; minute += QUARTER_MIN) {
      if (clockAt(minute).endsWith(":00")) this.hours.push(minute);
    }
  }

  /** How far along the axis a minute lies, from 0 to 1. */
  share(minute) {
    return Math.min(Math.max((minute - this.first) / (this.last - this.first), 0), 1);
  }

  /** Lay an element from one minute to another. */
  place(element, from, to) {
    element.style.left = `${100 * this.share(from)}%`;
    element.style.width = `${100 * Math.max(this.share(to) - this.share(from), 0)}%`;
    return element;
  }

  /** Tell the style sheet where the hours' lines and the present are. */
  mark(sheet, now) {
    sheet.style.setProperty("--first-hour", this.share(this.hours[0]));
    sheet.style.setProperty("--hour", HOUR_MIN / (this.last - this.first));
    sheet.style.setProperty("--now", this.share(minuteOf(now)));
  }

  labels() {
    const label = (minute) => (clockAt(minute) === "00:00" ? markedClockAt(minute) : clockAt(minute));
    const hours = this.hours.map((minute) => this.place(html("span.hour", label(minute)), minute, minute + HOUR_MIN));
    return [html("div.name", say("apron.stand")), html("div.track", hours, html("span.now", say("apron.now")))];
  }
}
