import type * as z from "zod";
import { operation } from "../../operations/declare.js";
import { answerInput, endRequest, extendRequest, listInput, listRequests, openInput, openRequest } from "./answers.js";

export type OpenRequestOptions = Omit<z.input<typeof openInput>, "id">;
export type AnswerOptions = Omit<z.input<typeof answerInput>, "id">;

const answer = (id: string, options: AnswerOptions = {}) => ({ ...options, id });

export const requestOperations = {
  /** Enters a request on its receipt. It is due in one calendar month. */
  open: operation({
    name: "open_request",
    summary: "Enter a request for erasure, access, correction or restriction in the register",
    access: "owner",
    input: openInput,
    parameters: (id: string, options: OpenRequestOptions) => ({ ...options, id }),
    write: openRequest,
  }),

  /** Gives it two further months. It is refused once the first has ended. */
  extend: operation({
    name: "extend_request",
    summary: "Give a request two further months",
    access: "owner",
    input: answerInput,
    parameters: answer,
    write: extendRequest,
  }),

  refuse: operation({
    name: "refuse_request",
    summary: "Record that a request was refused",
    access: "owner",
    input: answerInput,
    parameters: answer,
    write: (context, input) => endRequest(context, "refuse", input),
  }),

  /** An erasure under its id closes a request for erasure by itself. */
  close: operation({
    name: "close_request",
    summary: "Record that a request was carried out",
    access: "owner",
    input: answerInput,
    parameters: answer,
    write: (context, input) => endRequest(context, "close", input),
  }),

  /** In the order in which they were entered. */
  list: operation({
    name: "list_requests",
    summary: "List the requests in the register, with what is due when",
    access: "owner",
    input: listInput,
    read: listRequests,
  }),
};
