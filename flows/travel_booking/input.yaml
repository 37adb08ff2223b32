request: >
  Berlin to Lisbon from 3 to 6 May 2027: a return flight, a hotel for the three nights,
  and a car on the 4th and 5th.
