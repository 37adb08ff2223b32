// Runs in every frame, in a world of its own that the page's scripts cannot reach. All that it is
// told comes as arguments. Elements are named to the executor by their place in `known`.
globalThis.flowPage = (() => {
  const known = [];
  const filled = new Set();
  const secretFields = new Set();
  const FIELD_ROLES = ['textbox', 'searchbox', 'combobox', 'listbox', 'spinbutton', 'slider'];
  const TICKED_ROLES = ['checkbox', 'radio', 'switch', 'menuitemcheckbox', 'menuitemradio'];
  const SET_WHOLE = ['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range', 'number'];

  // Reading the page

  const tidy = text => text.toWellFormed().replace(/[\s\u200b]+/g, ' ').trim();
  const fold = text => tidy(text).toLowerCase();
  const parentOf = node => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const ancestry = node => (node ? [node, ...ancestry(parentOf(node))] : []);
  const isInput = (element, types) => element.localName === 'input' && types.includes(element.type);
  const isControl = element => element.matches('input, textarea, select');
  const isSubmit = element =>
    element.matches('button, input') && ['submit', 'image'].includes(element.type) && !!element.form;
  const formOf = element => element.form ?? ancestry(element).find(each => each.localName === 'form');

  function* elementsIn(root) {
    for (const element of root.querySelectorAll('*')) {
      yield element;
      if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
    }
  }

  function isDrawn(element, least = 0) {
    const { width, height } = element.getBoundingClientRect();
    return width > least && height > least && element.checkVisibility({ visibilityProperty: true });
  }

  // A styled checkbox is often a speck, and its label is what people see.
  const surfaceOf = element =>
    isDrawn(element, 1) ? element : [...(element.labels ?? [])].find(label => isDrawn(label)) ?? element;
  const isVisible = element => isDrawn(surfaceOf(element));

  function roleOf(element) {
    if (element.closest('[aria-hidden=true], [inert]')) return '';
    if (isInput(element, ['password', ...SET_WHOLE.slice(0, -2)])) return 'textbox';
    return element.computedRole === 'image' ? 'img' : element.computedRole;
  }

  // An alert or a paragraph has no name of its own, and goes by its text if that is short.
  function nameOf(element) {
    const name = tidy(element.computedName ?? '');
    if (name || isControl(element) || element.isContentEditable) return name;
    const text = tidy(element.innerText ?? '');
    return text.length <= 200 ? text : '';
  }

  function isTicked(element) {
    return isInput(element, ['checkbox', 'radio']) ? element.checked : element.ariaChecked === 'true';
  }

  function textOf(element) {
    if (secretFields.has(element) || isInput(element, ['password'])) return '[redacted]';
    if (element.localName === 'select')
      return [...element.selectedOptions].map(option => tidy(option.label)).join(', ');
    return (isControl(element) ? element.value : (element.innerText ?? element.textContent).trim()).toWellFormed();
  }

  const valueOf = element => (TICKED_ROLES.includes(roleOf(element)) ? isTicked(element) : textOf(element));

  // Selectors: CSS, with ` >>> ` for each step into a shadow root

  function ownSelector(element) {
    for (const attribute of ['id', 'data-testid', 'name']) {
      const value = element.getAttribute(attribute);
      // A value that looks generated would be another one next time.
      if (!value || !/^[a-z][\w.[\]-]*$/i.test(value) || /\d.*\d/.test(value)) continue;
      const selector =
        attribute === 'id' ? `#${CSS.escape(value)}` : `${CSS.escape(element.localName)}[${attribute}="${value}"]`;
      if (element.getRootNode().querySelectorAll(selector).length === 1) return selector;
    }
    return null;
  }

  function pathTo(element) {
    const own = ownSelector(element);
    if (own) return own;
    if (element === document.body || element === document.documentElement) return element.localName;
    const alike = [...element.parentNode.children].filter(each => each.localName === element.localName);
    const place = alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : '';
    const above = element.parentElement ? pathTo(element.parentElement) : ':host';
    return `${above} > ${CSS.escape(element.localName)}${place}`;
  }

  function selectorOf(element) {
    const { host } = element.getRootNode();
    return (host ? `${selectorOf(host)} >>> ` : '') + pathTo(element);
  }

  function selected(selector) {
    try {
      return selector.split(' >>> ').reduce(
        (hosts, part) => hosts.flatMap(host => [...((host.shadowRoot ?? host).querySelectorAll(part))]),
        [document]);
    } catch {
      return [];  // A selector that is not CSS is as stale as one that matches nothing.
    }
  }

  // Finding

  function describe(element) {
    if (!known.includes(element)) known.push(element);
    return { id: known.indexOf(element), role: roleOf(element), name: nameOf(element), selector: selectorOf(element) };
  }

  function withRole(role) {
    const wanted = role === 'image' ? 'img' : role;
    return [...elementsIn(document)].filter(element => roleOf(element) === wanted && isVisible(element));
  }

  // Lower is better: each whole name in order, then each as a part. -1 is no match.
  function rankOf(element, names, whole) {
    if (names.length === 0) return 0;
    const name = fold(nameOf(element));
    const parts = whole ? [] : names.map(each => each !== '' && name.includes(each));
    return [...names.map(each => each === name), ...parts].indexOf(true);
  }

  // The best matches. Those of the cached selector have the rank -1. Two are enough to be too many.
  function find({ role, names, selector, whole }) {
    const folded = names.map(fold);
    const cached = selector ? selected(selector) : [];
    const ranked = withRole(role)
      .map(element => ({ element, rank: rankOf(element, folded, whole) }))
      .filter(({ rank }) => rank >= 0);
    const hits = ranked.filter(({ element }) => cached.includes(element));
    if (hits.length === 1) return [{ ...describe(hits[0].element), rank: -1 }];
    return ranked.sort((a, b) => a.rank - b.rank).slice(0, 2).map(({ element, rank }) => ({ ...describe(element), rank }));
  }

  const candidates = ({ role, most }) => withRole(role).filter(nameOf).slice(0, most).map(describe);

  function submitsOfFilledForm({ role }) {
    const form = [...filled].filter(field => field.isConnected).map(formOf).at(-1);
    return withRole(role).filter(element => isSubmit(element) && element.form === form).map(describe);
  }

  // Acting. Each of these gives `{ wait }` for what may pass, or `{ refuse }` for what will not.

  function acting(act) {
    return request => {
      const element = known[request.id];
      if (!element?.isConnected || !isVisible(element)) return { wait: 'keeps being replaced' };
      if (element.matches(':disabled') || ancestry(element).some(each => each.ariaDisabled === 'true'))
        return { wait: 'is disabled' };
      return act(element, request);
    };
  }

  // A frame that is out of sight is not drawn, hence the timer.
  const nextFrame = () => new Promise(done => { requestAnimationFrame(done); setTimeout(done, 100); });
  const nextTask = () => new Promise(done => setTimeout(done));
  const belongsTo = (element, path) =>
    [element, ...(element.labels ?? [])].some(each => path.includes(each));

  function isOnTop(element, { x, y }) {
    let top = document.elementFromPoint(x, y);
    for (let inner; (inner = top?.shadowRoot?.elementFromPoint(x, y)) && inner !== top; ) top = inner;
    // Text in a slot is hit as the shadow root's host.
    return belongsTo(element, ancestry(top)) || (top === element.getRootNode().host &&
      element.getRootNode().elementsFromPoint(x, y).includes(element));
  }

  function middleOf(element) {
    const box = [...element.getClientRects()].find(each => each.width * each.height > 0) ?? new DOMRect();
    const middle = (from, to, most) => Math.floor((Math.max(from, 0) + Math.min(to, most)) / 2);
    return { x: middle(box.left, box.right, innerWidth), y: middle(box.top, box.bottom, innerHeight) };
  }

  const isStill = acting(async element => {
    const place = () => JSON.stringify(surfaceOf(element).getBoundingClientRect());
    const before = place();
    await nextFrame();
    // An animation that has only just begun has not moved anything yet.
    if (document.getAnimations().length > 0) await nextFrame();
    return place() === before ? {} : { wait: 'keeps moving' };
  });

  // If the page shifts under the mouse, the click must not reach whatever is there instead.
  let aimedAt = null;
  let pressed = null;
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click']) {
    addEventListener(type, event => {
      if (!aimedAt || !event.isTrusted) return;
      pressed ??= belongsTo(aimedAt, event.composedPath());
      if (pressed) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    }, true);
  }

  const aim = acting(element => {
    const surface = surfaceOf(element);
    if (window !== top || !isOnTop(element, middleOf(surface)))
      surface.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    const point = middleOf(surface);
    if (!isOnTop(element, point)) return { wait: 'is covered by another element' };
    [aimedAt, pressed] = [element, null];
    return { point, sendsForm: isSubmit(element) };
  });

  // `this` holds a frame.
  function showsFrame() {
    return isDrawn(this, 1);
  }

  // `this` holds a frame, and the point is in that frame.
  function aimThrough({ x, y }) {
    const box = this.getBoundingClientRect();
    const style = getComputedStyle(this);
    const scale = box.width / this.offsetWidth;
    const point = {
      x: Math.round(box.left + (this.clientLeft + parseFloat(style.paddingLeft) + x) * scale),
      y: Math.round(box.top + (this.clientTop + parseFloat(style.paddingTop) + y) * scale),
    };
    return isDrawn(this) && isOnTop(this, point) ? { point } : { wait: 'is covered by another element' };
  }

  // By the next task, a navigation that the click asked for has begun.
  async function landed() {
    const hit = pressed;
    aimedAt = null;
    await nextTask();
    return hit ? {} : { wait: 'moved from under the mouse' };
  }

  function announce(element) {
    for (const type of ['input', 'change'])
      element.dispatchEvent(new Event(type, { bubbles: true, composed: type === 'input' }));
  }

  function type(element, value) {
    if (isControl(element)) element.select();
    else getSelection().selectAllChildren(element);
    document.execCommand(value === '' ? 'delete' : 'insertText', false, value);
  }

  // A field may add or change punctuation, as for a telephone number, but may lose nothing else.
  function holds(element, value) {
    const held = isControl(element) ? element.value : element.innerText;
    const essence = text => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
    if (element.maxLength >= 0 && value.length > element.maxLength) return false;
    return value === '' ? essence(held) === '' : held !== '' && essence(held).includes(essence(value));
  }

  const fill = acting(async (element, { value, isSecret }) => {
    const isTyped = element.localName === 'textarea' || element.isContentEditable ||
      isInput(element, ['text', 'search', 'email', 'url', 'tel', 'password']);
    if (!isTyped && !isInput(element, SET_WHOLE)) return { refuse: 'is not a field that takes text' };
    if (element.readOnly) return { wait: 'is read-only' };
    if (element.localName === 'input' && /[\r\n]/.test(value)) return { refuse: 'takes only one line' };
    element.focus();
    if (element.getRootNode().activeElement !== element) return { wait: 'does not take the focus' };
    filled.add(element);
    if (isSecret) {
      secretFields.add(element);
      blot(element);
    }
    if (isTyped) {
      type(element, value);
    } else {
      element.value = value;
      announce(element);
    }
    const taken = holds(element, value);
    await nextTask();
    return taken ? {} : { refuse: 'did not take the whole value' };
  });

  const choose = acting(async (element, { value }) => {
    filled.add(element);
    if (element.localName !== 'select') return { isCustom: true, isOpen: roleOf(element) === 'listbox' };
    const options = [...element.options].filter(option => !option.matches(':disabled'));
    const matches = [
      option => tidy(option.label) === tidy(value),
      option => option.value === value,
      option => fold(option.label) === fold(value),
    ].map(test => options.filter(test)).find(found => found.length > 0);
    if (!matches) return { wait: 'has no such option', code: 'value_refused' };
    if (matches.some(option => option.value !== matches[0].value)) return { refuse: 'has several such options' };
    element.focus();
    element.selectedIndex = matches[0].index;
    announce(element);
    await nextTask();
    return {};
  });

  function ticked({ id, on }) {
    const element = known[id];
    if (!TICKED_ROLES.includes(roleOf(element))) return { refuse: 'is not something to tick' };
    filled.add(element);
    if (isTicked(element) === on) return { isDone: true };
    return on || roleOf(element) !== 'radio' ? {} : { refuse: 'is cleared only by ticking another' };
  }

  const read = ({ id }) =>
    known[id].isConnected ? { text: String(valueOf(known[id])) } : { wait: 'keeps being replaced' };

  // The form that is about to be sent

  function fieldsAround(submit) {
    const form = submit && formOf(submit);
    const isField = element => isControl(element)
      ? !isInput(element, ['hidden', 'submit', 'image', 'button', 'reset'])
      : [...FIELD_ROLES, ...TICKED_ROLES].includes(roleOf(element));
    const isSent = element => submit && (!form || formOf(element) === form);
    return [...elementsIn(document)].filter(
      element => (filled.has(element) || isSent(element)) && isField(element) && isVisible(element));
  }

  async function leaveField() {
    if (document.activeElement?.localName !== 'iframe') document.activeElement?.blur();
    await nextTask();
  }

  // Without an id, only the fields that were filled: the submit is in another frame.
  function form({ id }) {
    const submit = known[id];
    const fields = fieldsAround(submit).map(
      element => ({ role: roleOf(element), name: nameOf(element), value: valueOf(element) }));
    const owner = submit && formOf(submit);
    if (!owner) return { fields, method: 'SCRIPT', action: location.href };
    // A field named "action" or "method" hides the form's own property.
    const setting = name => submit.getAttribute(`form${name}`) ?? Element.prototype.getAttribute.call(owner, name);
    const action = setting('action') ? URL.parse(setting('action'), document.baseURI)?.href : location.href;
    return { fields, method: (setting('method') ?? 'get').toUpperCase(), action };
  }

  // Pictures

  const force = (element, styles) =>
    Object.entries(styles).forEach(([name, value]) => element.style.setProperty(name, value, 'important'));

  // Lets all that scrolls around these elements grow instead, and gives the room that takes.
  function unfoldAround(elements) {
    const around = [...new Set(elements.flatMap(ancestry))];
    for (const element of around) {
      if (element.localName === 'input' || element.localName === 'select') continue;
      if (element.scrollHeight > element.clientHeight + 1 && getComputedStyle(element).overflowY !== 'visible')
        force(element, { 'min-height': `${element.scrollHeight}px`, 'max-height': 'none' });
    }
    scrollTo({ left: 0, top: 0, behavior: 'instant' });
    const { scrollWidth, scrollHeight } = document.documentElement;
    const bottoms = around.map(element => element.getBoundingClientRect()).map(box => Math.max(box.bottom, box.height));
    return { width: scrollWidth, height: Math.ceil(Math.max(scrollHeight, ...bottoms)) };
  }

  const unfold = ({ id }) => unfoldAround([...fieldsAround(known[id]), known[id]]);

  // `this` holds a frame, which needs this much room.
  function unfoldFrame({ width, height }) {
    force(this, { 'min-width': `${width}px`, 'min-height': `${height}px` });
    return unfoldAround([this]);
  }

  const blot = element => force(element, { '-webkit-text-security': 'disc' });
  let secrets = [];
  const watcher = new MutationObserver(blotSecrets);

  function blotSecrets() {
    const tells = text => secrets.some(secret => text?.includes(secret));
    const watch = root => watcher.observe(root, { subtree: true, childList: true, characterData: true });
    watch(document);
    for (const element of elementsIn(document)) {
      if (element.shadowRoot) watch(element.shadowRoot);
      const isInnermost = node => tells(node.textContent) && ![...node.children].some(child => tells(child.textContent));
      const shows = isControl(element)
        ? [element.value, element.placeholder, element.textContent].some(tells)
        : [element, element.shadowRoot].some(node => node && isInnermost(node));
      if (shows && element.style) blot(element);
    }
  }

  function hide(given) {
    secrets = given;
    blotSecrets();
  }

  return {
    find, candidates, submitsOfFilledForm, showsFrame, isStill, aim, aimThrough, landed, fill,
    choose, ticked, read, leaveField, form, unfold, unfoldFrame, hide,
  };
})();
